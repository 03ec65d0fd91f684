"""A published method's histogram or spectrum, with the fitted mixture and each count's evidence."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MultipleLocator

from srpnmf_ros.acoustics.geometry import wrap
from srpnmf_ros.published.result import Result

DATA, MODEL, TALKER = "#9db4c8", "#14365c", "#c8452d"


def draw(result: Result, title: str) -> Figure:
    """The figure, for the caller to save."""
    figure = Figure(figsize=(11, 4.5), constrained_layout=True)
    figure.suptitle(title.replace("$", r"\$"))  # a file's name is not mathtext
    if len(result.profile.fits) > 1:
        left, right = figure.subplots(1, 2, gridspec_kw={"width_ratios": (5, 2)})
        _draw_evidence(right, result)
    else:
        left = figure.subplots()
    _draw_profile(left, result)
    return figure


def _draw_profile(axes: Axes, result: Result) -> None:
    profile, estimate = result.profile, result.estimate
    degrees = np.degrees(profile.azimuths)
    width = degrees[1] - degrees[0] if len(degrees) > 1 else 180
    if profile.quantity == "votes":
        axes.bar(degrees, profile.heights, width, color=DATA, label="histogram")
        axes.set_ylim(bottom=0)
    else:
        axes.plot(degrees, profile.heights, color=MODEL)
    if estimate.count in profile.fits:
        curve = profile.fits[estimate.count].curve
        axes.plot(degrees, curve, color=MODEL, linewidth=1.2, label="fitted mixture")
    axes.set_ylim(top=axes.get_ylim()[1] + 0.08 * np.ptp(axes.get_ylim()))
    middle = profile.azimuths.mean()
    for source in estimate.sources:
        place = float(np.degrees(middle + wrap(source.azimuth - middle)))
        label = "talker" if source.id == 1 else None
        axes.axvline(place, color=TALKER, linestyle="--", linewidth=1, label=label)
        text = f" {round(np.degrees(source.azimuth))}°"
        axes.text(place, 0.98, text, color=TALKER, va="top", transform=axes.get_xaxis_transform())
    axes.xaxis.set_major_locator(MultipleLocator(30))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda at, _: f"{180 - (180 - at) % 360:.0f}°"))
    axes.set(xlabel="azimuth, counter-clockwise from +x", ylabel=profile.quantity)
    axes.set_title(f"{result.method}: {estimate.count} talker(s)", loc="left")
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncol=3, frameon=False, borderpad=0)


def _draw_evidence(axes: Axes, result: Result) -> None:
    fits, estimate = result.profile.fits, result.estimate
    counts = list(fits)
    evidence = np.array([fit.evidence.log_evidence for fit in fits.values()])
    errors = [fit.evidence.error for fit in fits.values()]
    bic = np.array([fit.bic for fit in fits.values()])
    axes.axvline(estimate.count, color=TALKER, linestyle="--", linewidth=1)
    axes.errorbar(
        counts, evidence - evidence.max(), errors, fmt="o-", color=MODEL, label="evidence"
    )
    axes.plot(counts, (bic - bic.max()) / 2, "s:", color=DATA, label="BIC / 2")
    axes.set_xticks(counts, [f"{n}\n{estimate.count_probabilities[n]:.0%}" for n in counts])
    axes.set(xlabel="count, and its probability", ylabel="log, relative to the best")
    axes.legend(frameon=False)
