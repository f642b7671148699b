"""Draws the runs as three panels of bars, for print."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, NullFormatter

from versus.contest import RIGHT_DEG, Run
from versus.tables import figure

# Okabe and Ito's colours, which readers with any colour vision can tell apart.
COLOURS = {
    "kikudex": "#0072B2",
    "kikuchipy": "#E69F00",
    "PyEBSDIndex": "#009E73",
    "de-ebsd": "#CC79A7",
}
HATCH = "/////"
DOTS_PER_INCH = 300
SCAN_GAP = 1.2  # In bars.


def draw(runs: Sequence[Run], hardware: str, path: Path) -> None:
    scans = list(dict.fromkeys(run.scan for run in runs))
    places = [number + SCAN_GAP * scans.index(run.scan) for number, run in enumerate(runs)]
    sheet = Figure(figsize=(7.5, 1.3 + 0.135 * places[-1]), layout="constrained")
    speed, right, error = panels = sheet.subplots(1, 3, sharey=True)
    for place, run in zip(places, runs, strict=True):
        colour = COLOURS[run.program]
        style = {"color": colour, "edgecolor": "white", "linewidth": 0, "height": 0.85}
        style |= {"hatch": HATCH if run.nlpar else None}
        speed.barh(place, run.prepared_rate, alpha=0.3, **style)
        speed.barh(place, run.rate, **style)
        right.barh(place, run.right_percent, **style)
        error.barh(place, run.median_deg, **style)
        for axes, end, text in [
            (speed, run.prepared_rate, f"{figure(run.rate)} ({figure(run.prepared_rate)})"),
            (right, run.right_percent, f"{run.right_percent:.1f}"),
            (error, run.median_deg, figure(float(f"{run.median_deg:.2g}"))),
        ]:
            axes.annotate(
                text, (end, place), (2, 0), textcoords="offset points", va="center", size=6
            )
    fastest, slowest = max(run.prepared_rate for run in runs), min(run.rate for run in runs)
    medians = [run.median_deg for run in runs]
    speed.set(xscale="log", xlim=(slowest / 3, fastest * 300))
    right.set(xlim=(0, 118), xticks=range(0, 101, 25))
    error.set(xscale="log", xlim=(min(medians) / 3, max(medians) * 4))
    titles = [
        "Patterns a second, whole run\n(pale: once prepared)",
        f"Right within {RIGHT_DEG}°, %",
        "Median error, degrees",
    ]
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title(title, size=8)
        axes.tick_params(labelsize=7, left=False)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="x", linewidth=0.4, alpha=0.5)
        axes.set_axisbelow(True)
    speed.set_xticks([tick for tick in (1, 100, 10_000) if tick > slowest / 3])
    groups = [[p for p, run in zip(places, runs, strict=True) if run.scan == s] for s in scans]
    names = [textwrap.fill(scan, 16) for scan in scans]
    speed.set_yticks([sum(group) / len(group) for group in groups], names)
    speed.set_ylim(places[-1] + 1, -1)
    keys = [Patch(color=COLOURS[p], label=p) for p in dict.fromkeys(r.program for r in runs)]
    keys.append(Patch(facecolor="grey", edgecolor="white", hatch=HATCH, label="with NLPAR"))
    sheet.legend(handles=keys, loc="outside upper center", ncols=5, fontsize=8, frameon=False)
    sheet.supxlabel(hardware, size=7)
    sheet.savefig(path, dpi=DOTS_PER_INCH)
