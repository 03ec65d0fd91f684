import pytest
import soundfile
from files.locating import DEMO


@pytest.fixture(scope="module")
def speech():
    """Six seconds of the demo recording, in which somebody talks."""
    return soundfile.read(next(DEMO.glob("*.flac")), 6 * 16000, dtype="float32")[0]


@pytest.fixture
def wav(tmp_path, speech):
    soundfile.write(tmp_path / "talk $_^$.wav", speech, 16000, "FLOAT")
    return tmp_path / "talk $_^$.wav"
