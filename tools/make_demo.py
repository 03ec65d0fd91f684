"""Render the demo recording and its truth: .venv/bin/python tools/make_demo.py"""

from pathlib import Path

from srpnmf_ros import evaluation, load_array
from srpnmf_ros.evaluation.dataset import write_scenes
from srpnmf_ros.evaluation.scene import VOICES, Scene, Speaker

cori, john, ljspeech, norman = VOICES
scene = Scene(
    load_array("respeaker_usb_v2"),
    (
        Speaker(ljspeech, 30, 20, distance=1.5, start=1.0, end=8.3),
        Speaker(cori, -100, 25, distance=1.4, start=4.5, end=13.0),
        Speaker(john, 70, 22, distance=1.8, start=11.5, end=17.5, azimuth_rate_deg=15),
        Speaker(john, 160, 22, distance=1.8, start=17.5, end=20.0, offset=6.0),  # and stands
        Speaker(norman, -35, 15, distance=1.7, start=16.0, end=21.0),
    ),
    duration=24.0,
    t60=0.35,
    snr_db=25.0,
)
write_scenes(Path(evaluation.__file__).with_name("demo"), {"demo.flac": scene}, force=True)
