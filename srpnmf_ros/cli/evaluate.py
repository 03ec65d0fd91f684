"""`srpnmf evaluate`: from recordings with truth to a verdict."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from srpnmf_ros.cli.display import check_figure, progress, require_extra, save_figure, warn
from srpnmf_ros.cli.options import (
    PATH,
    FiniteRange,
    changed_settings,
    force_option,
    raw_option,
    set_option,
)
from srpnmf_ros.errors import InputError, printable

if TYPE_CHECKING:
    from srpnmf_ros.config.arrays import ArrayFile
    from srpnmf_ros.evaluation.runner import Run

SHARE = FiniteRange(0, 1)
DETAILS = {"sets": 0, "recordings": 4, "full": None}  # how many kinds of table list each recording
DEFAULTS = "defaults"  # in place of a parameter file
PIPED_WIDTH = 1000  # so that no name is folded


@click.command()
@click.argument("truth", nargs=-1, required=True, type=PATH)
@click.option(
    "--params",
    multiple=True,
    type=PATH,
    metavar="FILE",
    help=f"A ROS parameter file (its array is not used), or `{DEFAULTS}`. Repeat to compare.",
)
@set_option
@raw_option
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help="A published method, or `streaming` (the default). Repeat to compare.",
)
@click.option(
    "--sources",
    metavar="N|truth",
    help="Tell published methods the count. Those that can't count get the truth's anyway.",
)
@click.option(
    "--windows",
    is_flag=True,
    help="Run published methods on the last 2 s every 0.5 s, and not only on whole clips. Slow.",
)
@click.option("--subsample", is_flag=True, help="Subsample a published method's histogram.")
@click.option(
    "--detail",
    type=click.Choice(list(DETAILS), case_sensitive=False),
    default="recordings",
    show_default=True,
    help="Print only the sets, each recording's main figures too, or everything.",
)
@click.option(
    "--json", "json_path", type=PATH, metavar="FILE", help="Write every figure; `-` prints them."
)
@click.option("--plot", type=PATH, metavar="FILE", help="Draw an overview (.png, .svg, .pdf).")
@click.option(
    "--plot-each", type=PATH, metavar="FOLDER", help="Draw each recording beside its truth."
)
@click.option("--fail-under", type=SHARE, metavar="F", help="Exit with 1 if a set's F is lower.")
@click.option("--fail-count-under", type=SHARE, metavar="SHARE", help="Likewise for the count.")
@click.option(
    "--jobs", type=click.IntRange(1, 256), metavar="N", help="Processes; one a core by default."
)
@force_option
def command(
    truth: tuple[Path, ...],
    raw: str | None,
    detail: str,
    json_path: Path | None,
    plot: Path | None,
    plot_each: Path | None,
    fail_under: float | None,
    fail_count_under: float | None,
    jobs: int | None,
    force: bool,
    **choices: Any,
) -> None:
    """Score the localizer on recordings with truth.

    Each TRUTH is a set: a truth file, or a folder that holds a truth.yaml. It names audio files or
    bags, with the array of each:

    \b
      recordings:
      - file: kitchen_bag
        array: respeaker_usb_v2
        talkers:
        - {azimuth_deg: 30, start: 2.5, end: 9}
    """
    from rich.console import Console

    from srpnmf_ros.config.arrays import load_array_file
    from srpnmf_ros.evaluation import runner
    from srpnmf_ros.evaluation.report import Report
    from srpnmf_ros.evaluation.truth import read_sets, truth_file
    from srpnmf_ros.io.writers.output import new_file, new_folder, protect_inputs

    if plot:
        check_figure(plot)
    if plot or plot_each:
        require_extra("matplotlib", "plot")
        from srpnmf_ros.evaluation import score_plots
    runs, sets = _runs(**choices), read_sets(truth, raw)
    entries = [(name, *entry) for name, each in sets.items() for entry in each.items()]
    for _, _, recording in entries:
        runner.check(recording)
    arrays = [load_array_file(name) for name in {recording.array for *_, recording in entries}]
    params = [file for file in choices["params"] if str(file) != DEFAULTS]
    _warn_of_other_arrays(params, arrays)

    json_file = None if json_path == Path("-") else json_path
    pictures = _picture_paths(plot_each, entries) if plot_each else []
    outputs = [path for path in (*pictures, plot, json_file) if path]
    inputs: list[Any] = [*map(truth_file, truth), *(array.path for array in arrays)]
    inputs += [file for *_, each in entries for file in (*each.files, *each.clean)]
    inputs += [*params, *(run.settings.get("nmf.dictionary") for run in runs)]
    protect_inputs(outputs, inputs)

    scores: dict[str, dict[str, Any]] = {name: {} for name in sets}
    failures = []
    with ExitStack() as stack:
        if plot_each:
            stack.enter_context(new_folder(plot_each))
        drafts = {path: stack.enter_context(new_file(path, force)) for path in outputs}
        tasks = [(recording, run) for _, _, recording in entries for run in runs]
        outcomes = stack.enter_context(runner.run_all(tasks, jobs))
        advance = stack.enter_context(progress("Scoring", len(entries)))
        for done, (set_name, name, recording) in enumerate(entries):
            advance(done)
            by_run = {run.label: next(outcomes) for run in runs}
            scores[set_name][name] = {label: each.score for label, each in by_run.items()}
            if any(each.misfit for each in by_run.values()):
                failures.append(f"{set_name}, {name}: the truth's times lie past the audio's end")
            if plot_each:
                figure = score_plots.draw_recording(f"{set_name}: {name}", recording, by_run)
                save_figure(figure, drafts[pictures[done]])

        report = Report(runs, scores)
        text = json.dumps(report.as_json(), indent=1) + "\n"
        if json_file:
            drafts[json_file].write_text(text, encoding="utf-8")
        if plot:
            save_figure(score_plots.draw_overview(report), drafts[plot])

    if json_path and not json_file:
        click.echo(text, nl=False)
    else:
        console = Console(width=None if sys.stdout.isatty() else PIPED_WIDTH)
        for table in report.tables(DETAILS[detail]):
            console.print(table)
    if fail_under is not None or fail_count_under is not None:
        with_talkers = {name for name, _, recording in entries if recording.talkers}
        failures += report.failures(fail_under or 0, fail_count_under or 0, with_talkers)
        if failures:
            raise click.ClickException("\n  ".join(["Not passed:", *map(printable, failures)]))


def _runs(
    params: Sequence[Path],
    overrides: Sequence[str],
    methods: Sequence[str],
    sources: str | None,
    windows: bool,
    subsample: bool,
) -> list[Run]:
    """Each method with each parameter file."""
    from srpnmf_ros.evaluation.runner import Run
    from srpnmf_ros.published import METHODS, STREAMING, method_named

    names = list(dict.fromkeys(method_named(name, STREAMING) for name in methods)) or [STREAMING]
    if names == [STREAMING] and (sources or windows or subsample):
        raise InputError("--sources, --windows and --subsample go with a published --method.")
    if sources and sources.lower() != "truth" and not sources.isdecimal():
        raise InputError(f"--sources takes a number of talkers or `truth`; got {sources!r}.")
    count = int(sources) if sources and sources.isdecimal() else None

    runs = []
    for name, file in product(names, dict.fromkeys(params) or [Path(DEFAULTS)]):
        settings = changed_settings(None if str(file) == DEFAULTS else file, overrides)
        label = " ".join([name] * bool(methods or not params) + [str(file)] * bool(params))
        if name == STREAMING:
            runs.append(Run(label, settings))
            continue
        told = count is None and bool(sources or not METHODS[name].counts)
        label += f" ({'windows' if windows else 'whole'}{', told' * (told or count is not None)})"
        runs.append(Run(label, settings, name, told, count, windows, subsample))
    return runs


def _warn_of_other_arrays(params: Sequence[Path], used: Sequence[ArrayFile]) -> None:
    from srpnmf_ros.config.node_parameters import array_from
    from srpnmf_ros.config.parameters import read_parameters

    positions = [each.array.positions.tolist() for each in used]
    for file in params:
        own = array_from(read_parameters(file))
        if own and any(each != own.array.positions.tolist() for each in positions):
            warn(f"{file} has another array than the truth; the truth's is used.")


def _picture_paths(folder: Path, entries: Sequence[tuple[str, str, object]]) -> list[Path]:
    """Numbered, so that no two names can clash."""
    digits = len(str(len(entries)))
    return [
        folder / printable(f"{number:0{digits}}_{Path(set_name).name}_{Path(name).stem}.png")
        for number, (set_name, name, _) in enumerate(entries, start=1)
    ]
