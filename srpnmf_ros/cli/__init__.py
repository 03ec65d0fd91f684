"""The `srpnmf` command. Subcommand NAME is `command` in NAME.py, imported only when it is run."""

from __future__ import annotations

import os
import signal
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from srpnmf_ros.cli.display import showing_warnings
from srpnmf_ros.errors import InputError, printable, unknown

COMMANDS = {
    "locate": "Find the talkers in an audio file or a bag.",
    "listen": "Show the talkers around a microphone array, live.",
    "separate": "Write each talker's voice to a file of its own.",
    "arrays": "List the array presets, or draw one.",
    "doctor": "Check a microphone array and name what is wrong.",
    "calibrate": "Find how an array is turned, and write its array file.",
    "evaluate": "Score the localizer on recordings with truth.",
    "simulate": "Render scenes with truth for any array.",
    "train": "Learn a dictionary of speech atoms from audio files.",
}


class _Refusal(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            raise _Refusal(str(unknown("command", cmd_name, COMMANDS)))
        return import_module(f"{__name__}.{cmd_name}").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        # Before numpy loads. Our products are too small to gain from threads, which spin when idle.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        for name in ("stdout", "stderr"):
            if getattr(sys, name) is None:  # closed, as by `>&-`
                setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
        # A terminal that is not UTF-8 may lack "°" and the like.
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
        # Being terminated unwinds like Ctrl-C, so that drafts of output files are removed.
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, lambda number, _: sys.exit(128 + number))
        try:
            with showing_warnings():
                return super().invoke(ctx)
        except BrokenPipeError:  # click ends quietly
            raise
        except (InputError, OSError) as error:  # the second for such as a full disk
            raise _Refusal(printable(error)) from None
        except MemoryError:
            raise _Refusal("Out of memory. Give a shorter input, or free some.") from None
        except click.UsageError as error:  # it may quote an argument
            raise click.UsageError(printable(error.format_message()), error.ctx) from None
        except KeyboardInterrupt:
            ctx.exit(128 + signal.SIGINT)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="srpnmf_ros")
def main() -> None:
    """Count the people who are talking around a microphone array, and find their directions."""
