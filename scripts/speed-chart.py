#!/usr/bin/env python3
"""Draws docs/images/speed.svg from the tables in docs/performance.md."""

import math
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
WIDTH, LABELS, ROW_HEIGHT, TOP = 760, 180, 18, 48
LOWEST, HIGHEST = 1 / 16, 64


def read_rows():
    """The name, the ratio and the v3 ratio of each row of the tables that end in a `Ratio` column."""
    rows, has_ratios = [], False
    for line in (DOCS / "performance.md").read_text(encoding="utf-8").splitlines():
        cells = [cell.strip() for cell in line.strip("|").split("|")]
        if cells[-1] == "Ratio" or not line.startswith("|"):
            has_ratios = cells[-1] == "Ratio"
        elif has_ratios and cells[0].startswith("`"):
            ratio, v3 = (float(cell.replace(",", "")) for cell in (cells[-1], cells[-2]))
            rows.append((cells[0].strip("`"), ratio, v3))
    return rows


def x_of(value):
    share = math.log(min(max(value, LOWEST), HIGHEST) / LOWEST) / math.log(HIGHEST / LOWEST)
    return round(LABELS + share * (WIDTH - LABELS - 70), 1)


def text(x, y, words, anchor="start"):
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>'


def draw(rows):
    bottom = TOP + ROW_HEIGHT * len(rows)
    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 10}" font-family="sans-serif" font-size="12">'
    yield f'<rect width="{WIDTH}" height="{bottom + 10}" fill="white"/>'
    yield text(LABELS, 18, "The best opponent's figure over Dotwork's. Right of 1× is a win. Dots are the v3 build.")
    for power in range(-4, 7, 2):
        x, colour = x_of(2**power), "#212529" if power == 0 else "#dee2e6"
        yield f'<line x1="{x}" x2="{x}" y1="{TOP - 4}" y2="{bottom}" stroke="{colour}"/>'
        yield text(x, TOP - 9, f"{2**power:g}×", "middle")
    for number, (name, ratio, v3) in enumerate(rows):
        y = TOP + ROW_HEIGHT * number
        left, right = sorted([x_of(1), x_of(ratio)])
        yield text(LABELS - 12, y + 12, name, "end")
        yield f'<rect x="{left}" y="{y + 2}" width="{right - left:.1f}" height="12" fill="#1c7ed6"/>'
        yield f'<circle cx="{x_of(v3)}" cy="{y + 8}" r="3" fill="#f08c00"/>'
        yield text(max(right, x_of(v3)) + 8, y + 12, f"{ratio:g}×")
    yield "</svg>"


(DOCS / "images" / "speed.svg").write_text("\n".join(draw(read_rows())) + "\n", encoding="utf-8")
