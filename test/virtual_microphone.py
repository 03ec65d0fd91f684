"""A real-time, bit-exact sound device with faults on demand: a private PulseAudio behind ALSA.

with VirtualMicrophone(channels=6) as microphone:
    subprocess.Popen(command, env=os.environ | microphone.env)  # opens microphone.name
    microphone.play(samples).wait()
"""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

needs_pulseaudio = pytest.mark.skipif(
    not (shutil.which("pulseaudio") and shutil.which("pacat")), reason="PulseAudio is not installed"
)

# The ALSA plugin's own order; under any other, PulseAudio would mix the channels.
_SURROUND = ["front-left", "front-right", "rear-left", "rear-right", "front-center", "lfe"]
_SURROUND += ["side-left", "side-right"]


def _await(process, condition):
    deadline = time.monotonic() + 60
    while process.poll() is None and not condition():
        assert time.monotonic() < deadline, f"{process.args[0]} did not start"
        time.sleep(0.01)
    assert not process.returncode, f"{process.args[0]} failed"


class VirtualMicrophone:
    """A device of 2, 4, 6 or 8 channels. Like a real one, it can be listed before it is there."""

    def __init__(self, channels=6, rate=16000, name="vmic", plugged=True):
        self.channels, self.rate, self.name = channels, rate, name
        self._plugged_at_start = plugged
        self._folder = Path(tempfile.mkdtemp(prefix="vmic"))  # a socket's path must be short
        self._socket = self._folder / "socket"
        self._map = ",".join(_SURROUND[:channels])
        self._server = None
        self._players = []
        self._config = self._folder / "asound.conf"
        self.env = {
            "ALSA_CONFIG_PATH": f"/usr/share/alsa/alsa.conf:{self._config}",
            "PULSE_SERVER": f"unix:{self._folder}/none",  # never the machine's own server
        }
        self.list_as(self.pcm())

    def __enter__(self):
        if self._plugged_at_start:
            self.plug()
        return self

    def __exit__(self, *_):
        self.unplug()
        shutil.rmtree(self._folder)

    def pcm(self, name=None, fixed_channels=None, busy=False):
        """ALSA's definition of the device.

        The two variants only look like sound cards in PortAudio's list, and give no audio: one has
        exactly `fixed_channels`, and a `busy` one has only outputs, as when its input is in use.
        """
        pcm = f'type pulse server "unix:{self._socket}" device vmic.monitor'
        if fixed_channels:
            slave = f"slaves.a {{ pcm {{ type null }} channels {fixed_channels} }}"
            bindings = " ".join(f"{n} {{ slave a channel {n} }}" for n in range(fixed_channels))
            pcm = f"type multi {slave} bindings {{ {bindings} }}"
        if busy:
            pcm = "type asym playback.pcm { type null }"
        return f'pcm."{name or self.name}" {{ {pcm} }}\n'

    def list_as(self, *definitions):
        """Replace the devices that ALSA lists; their order gives their indices."""
        draft = self._config.with_suffix(".new")
        draft.write_text("".join(definitions))
        draft.replace(self._config)

    def plug(self):
        sink = f"sink_name=vmic format=s16le rate={self.rate} channels={self.channels}"
        self._server = subprocess.Popen(
            [
                *("pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1"),
                *("--use-pid-file=no", "--disable-shm=yes"),
                f"--load=module-null-sink {sink} channel_map={self._map} norewinds=1",
                f"--load=module-native-protocol-unix socket={self._socket} auth-anonymous=1",
            ],
            env=self._private_env(),
            stderr=subprocess.DEVNULL,
        )
        _await(self._server, self._is_listening)

    def unplug(self):
        for process in filter(None, [self._server, *self._players]):
            process.kill()
            process.wait()
        self._server, self._players = None, []
        self._socket.unlink(missing_ok=True)

    def hang(self):
        self._server.send_signal(signal.SIGSTOP)

    def resume(self):
        self._server.send_signal(signal.SIGCONT)

    def play(self, samples):
        """Play samples[frame, channel], int16 or float. Returns the player, once it sounds."""
        samples = np.asarray(samples)
        assert samples.shape[1] == self.channels
        if samples.dtype != np.int16:
            samples = np.clip(np.round(samples * 32768), -32768, 32767).astype(np.int16)
        log = self._folder / f"player{len(self._players)}.log"
        with tempfile.TemporaryFile(dir=self._folder) as pcm, log.open("w") as output:
            pcm.write(samples.tobytes())
            pcm.seek(0)
            player = subprocess.Popen(
                [
                    *("pacat", "--raw", f"--server=unix:{self._socket}", "--device=vmic"),
                    *("--format=s16le", f"--rate={self.rate}", f"--channels={self.channels}"),
                    *(f"--channel-map={self._map}", "--verbose"),
                ],
                stdin=pcm,
                env=self._private_env(),
                stderr=output,
            )
        self._players.append(player)
        _await(player, lambda: "Stream started" in log.read_text())
        return player

    def _is_listening(self):
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self._socket)) == 0

    def _private_env(self):
        folder = str(self._folder)
        return {"PATH": os.environ["PATH"], "HOME": folder, "XDG_RUNTIME_DIR": folder}
