"""Draws speed-ups as an SVG bar chart."""

import math
from collections.abc import Mapping
from xml.sax.saxutils import escape

COLOURS = ("#1f5fa8", "#7fb2e5", "#c46a1b", "#edb27a")
# In pixels.
WIDTH, LEFT, RIGHT, TOP, BOTTOM, BAR, GAP = 720, 130, 30, 56, 28, 13, 10
TICK = 0.5


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return (
        f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'
    )


def draw(speedups: Mapping[int, Mapping[str, float]], titles: Mapping[str, str]) -> str:
    """`speedups` has a figure for each number of threads and each model."""
    models = list(dict.fromkeys(name for series in speedups.values() for name in series))
    largest = max(1, *(figure for series in speedups.values() for figure in series.values()))
    ticks = math.ceil(largest / TICK)
    unit = (WIDTH - LEFT - RIGHT) / (ticks * TICK)
    row = BAR * len(speedups) + GAP
    end = TOP + row * len(models)

    shapes = [
        box(0, 0, WIDTH, end + BOTTOM, "white"),
        text(LEFT, 18, "Speed-up over the faster of ONNX Runtime and OpenVINO"),
    ]
    for tick in range(ticks + 1):
        x = LEFT + tick * TICK * unit
        shapes += [box(x, TOP, 1, end - TOP, "#ddd"), text(x, end + 16, f"{tick * TICK}", "middle")]
    for i, name in enumerate(models):
        shapes.append(text(LEFT - 8, TOP + (i + 0.5) * row + 4, titles.get(name, name), "end"))
    for j, (threads, series) in enumerate(speedups.items()):
        colour, x = COLOURS[j % len(COLOURS)], LEFT + 100 * j
        label = "1 thread" if threads == 1 else f"{threads} threads"
        shapes += [box(x, 30, BAR, BAR, colour), text(x + BAR + 5, 41, label)]
        for name, figure in series.items():
            y = TOP + models.index(name) * row + GAP / 2 + j * BAR
            shapes.append(box(LEFT, y, figure * unit, BAR - 1, colour))
            shapes.append(text(LEFT + figure * unit + 4, y + BAR - 3, f"{figure:.2f}"))
    # As fast as the peer.
    shapes.append(box(LEFT + unit, TOP, 1.5, end - TOP, "#222"))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {end + BOTTOM}" '
        f'width="{WIDTH}" font-family="sans-serif" font-size="12">\n'
        + "".join(f"{shape}\n" for shape in shapes)
        + "</svg>\n"
    )
