"""Python objects over a socket: all that the microphone and its process need of each other."""

from __future__ import annotations

import pickle
import socket
import struct
from collections import deque
from contextlib import suppress

LENGTH = struct.Struct("I")  # of the pickle that follows
READ_SIZE = 1 << 16  # bytes


class Wire:
    """One end. Neither sending nor receiving waits for longer than it is told to."""

    def __init__(self, end: socket.socket, backlog: int = 1) -> None:
        self._socket = end
        self._waiting: deque[bytes] = deque(maxlen=backlog)
        self._unsent = memoryview(b"")  # of the message that is under way
        self._received = bytearray()

    def send(self, message: object, timeout: float | None = None) -> None:
        """What doesn't go in time goes with the next call. Past the backlog, the oldest is lost."""
        data = pickle.dumps(message)
        self._waiting.append(LENGTH.pack(len(data)) + data)
        self._limit(timeout)
        with suppress(TimeoutError):
            while self._unsent or self._waiting:
                self._unsent = self._unsent or memoryview(self._waiting.popleft())
                self._unsent = self._unsent[self._socket.send(self._unsent) :]

    def receive(self, timeout: float | None = None) -> object:
        """The next message. Raises TimeoutError, or EOFError if none will ever come."""
        self._limit(timeout)
        self._fill(LENGTH.size)
        end = LENGTH.size + LENGTH.unpack_from(self._received)[0]
        self._fill(end)
        message = pickle.loads(memoryview(self._received)[LENGTH.size : end])
        del self._received[:end]
        return message

    def close(self) -> None:
        self._socket.close()

    def _fill(self, size: int) -> None:
        while len(self._received) < size:
            try:
                data = self._socket.recv(READ_SIZE)
            except ConnectionError:
                data = b""
            if not data:
                raise EOFError
            self._received += data

    def _limit(self, timeout: float | None) -> None:
        if timeout != self._socket.gettimeout():
            self._socket.settimeout(timeout)
