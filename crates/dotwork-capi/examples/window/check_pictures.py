#!/usr/bin/env python3
"""Checks the window's pictures of hosts.scene.toml: check_pictures.py RESTING.ppm STEERED.ppm

The first is after 180 frames. The second is after 90, with the left arrow held.
"""

import sys

# Lighting changes how bright a colour is, so each is known by its proportions.
COLOURS = {
    "crate": lambda r, g, b: r > 80 and r > 3 * g and r > 3 * b,
    "lid": lambda r, g, b: r > 100 and g > 0.7 * r and r > 4 * b,
    "ball": lambda r, g, b: b > 80 and b > 4 * r,
    "letter": lambda r, g, b: r > 100 and r == g == b,
    "ground": lambda r, g, b: g > 1.2 * r and g > 1.4 * b,
}


def boxes(path):
    """The left, top, right and bottom of each thing's pixels."""
    with open(path, "rb") as file:
        _, size, _, data = file.read().split(b"\n", 3)
    width = int(size.split()[0])
    places = {}
    for index, colour in enumerate(zip(data[0::3], data[1::3], data[2::3])):
        places.setdefault(colour, []).append(index)
    found = {}
    for name, matches in COLOURS.items():
        indexes = [index for colour in places if matches(*colour) for index in places[colour]]
        if not indexes:
            sys.exit(f"{path}: the {name} is not in the picture")
        columns = [index % width for index in indexes]
        found[name] = (min(columns), min(indexes) // width, max(columns), max(indexes) // width)
    return found


def expect(what, found, expected):
    if any(abs(a - b) > 3 for a, b in zip(found, expected)):
        sys.exit(f"the {what} covers {found}, not {expected}")


resting, steered = map(boxes, sys.argv[1:3])
expect("crate", resting["crate"], (165, 189, 230, 247))
expect("crate's lid", resting["lid"], (180, 183, 207, 207))
expect("letter", resting["letter"], (293, 83, 377, 192))
expect("ground", resting["ground"], (0, 168, 639, 359))
expect("ball at rest", resting["ball"], (419, 196, 461, 235))
# How far it has rolled is the solver's business, so only the direction is checked.
left, top, right, bottom = steered["ball"]
expect("height of the steered ball", (top, bottom), (196, 235))
if right > resting["ball"][0]:
    sys.exit(f"the steered ball covers {left} to {right}, so it has not rolled to the left")
