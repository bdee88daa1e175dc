#!/usr/bin/env python3
"""Draws docs/images/speed.svg from the table in docs/performance.md."""

import math
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
WIDTH, LABELS, ROW_HEIGHT, TOP = 760, 180, 24, 62
LOWEST, HIGHEST = 0.25, 1024
BUILDS = [("Default", "#1c7ed6"), ("v3", "#a5d8ff")]


def read_rows():
    """Each benchmark's name, and its cells by their headings."""
    lines = (DOCS / "performance.md").read_text(encoding="utf-8").splitlines()
    table = [[cell.strip() for cell in line.strip("|").split("|")] for line in lines if line.startswith("|")]
    start = next(at for at, cells in enumerate(table) if "Target" in cells)
    rows = [dict(zip(table[start], cells)) for cells in table[start + 2 :] if len(cells) == len(table[start])]
    return [(row["Row"].strip("`"), row) for row in rows]


def ratio(cell):
    return float(re.sub(r"[^0-9.]", "", cell))


def x_of(value):
    share = math.log(min(max(value, LOWEST), HIGHEST) / LOWEST) / math.log(HIGHEST / LOWEST)
    return round(LABELS + share * (WIDTH - LABELS - 70), 1)


def text(x, y, words, anchor="start"):
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>'


def draw(rows):
    bottom = TOP + ROW_HEIGHT * len(rows)
    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 10}" font-family="sans-serif" font-size="12">'
    yield f'<rect width="{WIDTH}" height="{bottom + 10}" fill="white"/>'
    yield text(LABELS, 18, "The best opponent's figure over Dotwork's. Right of 1× is a win.")
    yield text(LABELS, 34, "Dark: default build. Light: x86-64-v3 build. Red mark: target.")
    for power in range(-2, 11, 2):
        x, colour = x_of(2**power), "#212529" if power == 0 else "#dee2e6"
        yield f'<line x1="{x}" x2="{x}" y1="{TOP - 4}" y2="{bottom}" stroke="{colour}"/>'
        yield text(x, TOP - 9, f"{2**power:g}×", "middle")
    for number, (name, row) in enumerate(rows):
        y = TOP + ROW_HEIGHT * number
        yield text(LABELS - 12, y + 14, name, "end")
        for lane, (build, colour) in enumerate(BUILDS):
            left, right = sorted([x_of(1), x_of(ratio(row[build]))])
            yield f'<rect x="{left}" y="{y + 2 + 9 * lane}" width="{right - left:.1f}" height="8" fill="{colour}"/>'
        target = x_of(ratio(row["Target"]))
        yield f'<line x1="{target}" x2="{target}" y1="{y}" y2="{y + 21}" stroke="#e03131" stroke-width="2"/>'
        furthest = max(1, *(ratio(row[column]) for column in ["Default", "v3", "Target"]))
        yield text(x_of(furthest) + 6, y + 14, f"{ratio(row['Default']):g}×")
    yield "</svg>"


(DOCS / "images" / "speed.svg").write_text("\n".join(draw(read_rows())) + "\n", encoding="utf-8")
