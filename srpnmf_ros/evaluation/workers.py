"""Run a function on many tasks, in processes that never outlive the caller.

The standard library's pools can't do that: one can't be stopped in mid-task, and the other waits
for ever for a worker that was killed.
"""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from logging.handlers import BufferingHandler
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from srpnmf_ros.errors import InputError

Result = TypeVar("Result")
Tasks = Sequence[tuple[Any, ...]]

_log = logging.getLogger("srpnmf_ros")


@contextmanager
def in_parallel(
    function: Callable[..., Result], tasks: Tasks, jobs: int | None = None
) -> Iterator[Iterator[Result]]:
    """`function(*task)` for each task in order, after what it logged. Leaving ends the workers."""
    with ExitStack() as stack:
        pipes = []
        for _ in range(min(jobs or os.cpu_count() or 1, len(tasks))):
            ours, theirs = multiprocessing.Pipe()
            worker = multiprocessing.Process(target=_work, args=(function, theirs), daemon=True)
            with theirs:  # once only the worker has its end, its death closes the pipe
                worker.start()
            stack.callback(worker.join)
            stack.callback(worker.kill)
            pipes.append(ours)
        yield _results(pipes, tasks)


def _results(idle: list[Any], tasks: Tasks) -> Iterator[Any]:
    waiting = list(enumerate(tasks))[::-1]
    busy: dict[Any, int] = {}  # each pipe's task
    done: dict[int, tuple[Any, list[str]]] = {}
    for wanted in range(len(tasks)):
        try:
            while wanted not in done:
                while idle and waiting:
                    pipe = idle.pop()
                    busy[pipe], task = waiting.pop()
                    pipe.send(task)
                ready: list[Any] = wait(busy)
                for pipe in ready:
                    done[busy.pop(pipe)] = pipe.recv()
                    idle.append(pipe)
        except (EOFError, OSError):
            raise InputError(
                "A worker process died, perhaps killed for lack of memory. Try fewer --jobs."
            ) from None
        result, warnings = done.pop(wanted)
        for warning in warnings:
            _log.warning(warning)
        if isinstance(result, Exception):
            raise result
        yield result


def _work(function: Callable[..., object], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    logged = BufferingHandler(capacity=sys.maxsize)
    _log.handlers, _log.propagate = [logged], False
    with suppress(EOFError, ConnectionError):  # the parent has gone
        while True:
            task = pipe.recv()
            try:
                result = function(*task)
            except (InputError, OSError) as error:
                result = error
            pipe.send((result, [record.getMessage() for record in logged.buffer]))
            logged.flush()


def _die_with_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)
