"""Writes the runs as Markdown, with a list of where a rival does better than kikudex."""

from collections.abc import Iterator, Sequence

from versus.contest import RIGHT_DEG, Run

HEADINGS = [
    "Scan",
    "Program",
    "Patterns",
    "Whole run, s",
    "Of that, preparing",
    "Patterns/s",
    "Once prepared",
    "Peak MiB",
    "Right, %",
    "Median error, deg",
]


def figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def table(runs: Sequence[Run]) -> str:
    rows = [HEADINGS]
    for number, run in enumerate(runs):
        is_first = number == 0 or runs[number - 1].scan != run.scan
        costs = [run.seconds, run.preparation_seconds, run.rate, run.prepared_rate, run.peak_mib]
        grades = [f"{run.right_percent:.1f}", f"{run.median_deg:.3f}"]
        names = [run.scan if is_first else "", run.label, f"{run.points:,}"]
        rows.append([*names, *map(figure, costs), *grades])
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([lines[0], "|---" * len(HEADINGS) + "|", *lines[1:]])


def leads(rival: Run, ours: Run) -> Iterator[str]:
    """Every lead that shows in the table's digits, however small."""
    if round(rival.right_percent, 1) > round(ours.right_percent, 1):
        yield f"{rival.right_percent:.1f}% right against {ours.right_percent:.1f}%"
    if round(rival.median_deg, 3) < round(ours.median_deg, 3):
        yield f"a median error of {rival.median_deg:.3f} against {ours.median_deg:.3f} degrees"
    if rival.rate > ours.rate:
        yield f"{figure(rival.rate)} patterns/s against {figure(ours.rate)}"
    if rival.prepared_rate > ours.prepared_rate:
        theirs, own = figure(rival.prepared_rate), figure(ours.prepared_rate)
        yield f"once prepared, {theirs} patterns/s against {own}"
    if rival.preparation_seconds < ours.preparation_seconds:
        theirs, own = figure(rival.preparation_seconds), figure(ours.preparation_seconds)
        yield f"{theirs} s of preparation against {own}"
    if rival.peak_mib < ours.peak_mib:
        yield f"{figure(rival.peak_mib)} MiB against {figure(ours.peak_mib)}"


def losses(runs: Sequence[Run]) -> str:
    """A rival with NLPAR also meets kikudex without it, as that is kikudex's default."""
    lines = [
        f"- {ours.scan}: {rival.label} beside {ours.label}: {'; '.join(found)}."
        for ours in runs
        for rival in runs
        if ours.program == "kikudex" != rival.program
        and ours.scan == rival.scan
        and rival.nlpar >= ours.nlpar
        and (found := list(leads(rival, ours)))
    ]
    return "\n".join(lines) or "Nowhere in this table."


def markdown(runs: Sequence[Run], hardware: str, versions: dict[str, str]) -> str:
    programs = ", ".join(f"{name} {version}" for name, version in versions.items())
    return f"""\
Measured on {hardware}, with {programs}.

The number after a simulated scan is the correlation of a noisy pattern with the clean one. Right
means the right phase within {RIGHT_DEG} degrees. A wrong phase, or no answer, is an error of 180
degrees. The real steel has no known truth, so it is graded against the vendor's Hough map. Where
the programs index different numbers of patterns, all are graded on the first ones, which they
all index.

{table(runs)}

![Speed, share right and median error of each program on each scan](versus.png)

### Where kikudex loses

{losses(runs)}
"""
