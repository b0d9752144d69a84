"""Draws the runs of compare.py as bars, in SVG."""

import math
from collections.abc import Sequence
from html import escape

from races import Run, rival_titles, threads_title

# The chart paints its own background, so it stays readable where a page's theme and the
# system's disagree. Blue and orange stay apart under colour blindness.
COLOURS = {
    "paper": ("#ffffff", "#0d1117"),
    "ink": ("#1f2328", "#e6edf3"),
    "faint": ("#59636e", "#9198a1"),
    "rule": ("#d8dee4", "#30363d"),
    "win": ("#0969da", "#4493f8"),
    "loss": ("#d1570a", "#f0883e"),
}
MARGIN, LABELS_WIDTH, PANEL_WIDTH, VALUE_WIDTH, TICK_WIDTH = 20, 210, 310, 44, 40
ROWS_TOP, ROW_HEIGHT, CLASS_GAP = 108, 18, 12


def svg_rect(x: float, y: float, width: float, height: float, colour: str) -> str:
    return (
        f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
        f' class="{colour}" fill="{COLOURS[colour][0]}"/>'
    )


def svg_text(
    x: float, y: float, text: str, colour: str = "ink", anchor: str = "start", size: int = 12
) -> str:
    plain = "".join(char if char.isprintable() else " " for char in text)
    return (
        f'<text x="{x:.1f}" y="{y:.1f}" font-size="{size}" text-anchor="{anchor}"'
        f' class="{colour}" fill="{COLOURS[colour][0]}">{escape(plain)}</text>'
    )


def draw_panel(run: Run, left: float, tops: Sequence[float], octaves: range) -> list[str]:
    """Bars grow from a ratio of 1 on a log scale, so a loss is as long as the matching win."""
    step = (PANEL_WIDTH - 2 * VALUE_WIDTH) / (len(octaves) - 1)
    even = left + VALUE_WIDTH - octaves[0] * step
    height = tops[-1] + ROW_HEIGHT - ROWS_TOP + 4
    parts = [svg_text(even, ROWS_TOP - 30, threads_title(run), anchor="middle", size=14)]
    stride = math.ceil(TICK_WIDTH / step)
    for octave in (octave for octave in octaves if octave % stride == 0):
        x = even + octave * step
        label = f"{2**octave}×" if octave >= 0 else f"1/{2**-octave}×"
        parts.append(svg_rect(x - 0.5, ROWS_TOP - 4, 1, height, "rule" if octave else "faint"))
        parts.append(svg_text(x, ROWS_TOP - 10, label, "faint", "middle", 11))
    for call, top in zip(run["calls"], tops, strict=True):
        ratio = call["best_ratio"]
        end = even + math.log2(ratio) * step
        colour, anchor, gap = ("win", "start", 5) if round(ratio, 2) >= 1 else ("loss", "end", -5)
        parts.append(svg_rect(min(even, end), top + 3, abs(end - even), ROW_HEIGHT - 6, colour))
        parts.append(svg_text(end + gap, top + 13, f"{ratio:.2f}", colour, anchor, 11))
    return parts


def render_chart(runs: Sequence[Run]) -> str:
    first = runs[0]
    title = f"Fulmen's speed over the best of {rival_titles(first)}"
    subtitle = f"{first['cpu']}, {first['type']}. Right of 1×, Fulmen is faster; left, slower."
    parts = [svg_text(MARGIN, 28, title, size=16), svg_text(MARGIN, 48, subtitle, "faint")]

    tops: list[float] = []
    top, previous = ROWS_TOP - CLASS_GAP, None
    for call in first["calls"]:
        if call["class"] != previous:
            top, previous = top + CLASS_GAP, call["class"]
            parts.append(svg_text(MARGIN, top + 13, call["class"], "faint"))
        parts.append(svg_text(MARGIN + LABELS_WIDTH - 10, top + 13, call["shape"], anchor="end"))
        tops.append(top)
        top += ROW_HEIGHT

    logs = [math.log2(call["best_ratio"]) for run in runs for call in run["calls"]]
    octaves = range(min(math.floor(min(logs)), -1), max(math.ceil(max(logs)), 1) + 1)
    for index, run in enumerate(runs):
        parts += draw_panel(run, MARGIN + LABELS_WIDTH + index * PANEL_WIDTH, tops, octaves)

    width, height = MARGIN + LABELS_WIDTH + len(runs) * PANEL_WIDTH, top + MARGIN
    dark = "".join(f".{name}{{fill:{pair[1]}}}" for name, pair in COLOURS.items())
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" role="img" font-family="Helvetica, Arial, sans-serif">',
        f"<title>{escape(title)}</title>",
        f"<style>@media (prefers-color-scheme: dark){{{dark}}}</style>",
        svg_rect(0, 0, width, height, "paper"),
        *parts,
        "</svg>\n",
    ]
    return "\n".join(lines)
