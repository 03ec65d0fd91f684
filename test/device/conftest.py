import pytest
from virtual_microphone import VirtualMicrophone


@pytest.fixture
def device(monkeypatch):
    """A six-channel virtual microphone, seen by this process and those that it starts."""
    with VirtualMicrophone() as device:
        for name, value in device.env.items():
            monkeypatch.setenv(name, value)
        yield device
