"""The facts of the commands: their arguments from `--help`, and the keys of the JSON they write."""

import json
import re

from .build import run

VIEWER = "crates/dotwork-viewer/src/command.rs"
# They run in this order, in a folder that has the fixtures' scenes.
JSON_COMMANDS = [
    "run cubes --frames 2 --count 3 --save save.dws --trace trace.json",
    *(f"run {it} --frames 2" for it in "guards lifecycle jumper pool hexmap retarget".split()),
    "inspect retarget",
    "inspect save.dws",
    "retarget tall.glb stout.glb",
]
# The keys of these objects are names from the input.
KEYED_BY_DATA = {".types", ".bones"}


def add_facts(facts, build, scratch):
    overview = run(build.command, "--help")
    add_arguments(facts, "dotwork", overview)
    for name in re.findall(r"^  (\w+)", overview.split("Commands:")[1].split("\n\n")[0], re.M):
        if name != "help":
            add_arguments(facts, f"dotwork {name}", run(build.command, name, "-h"))
    add_viewer_flags(facts, (build.root / VIEWER).read_text(encoding="utf-8"))

    for model in ("tall.glb", "stout.glb"):
        (scratch / model).write_bytes(
            (build.root / "crates/dotwork-samples/scenes" / model).read_bytes()
        )
    for line in JSON_COMMANDS:
        printed = run(build.command, *line.split(), "--json", cwd=scratch)
        facts.add(f"JSON of dotwork {line}", keys(json.loads(printed), ""))
    events = json.loads((scratch / "trace.json").read_text(encoding="utf-8"))["traceEvents"]
    # Whether any job is handed to a worker depends on timing.
    steady = [event for event in events if event.get("cat") != "job"]
    facts.add("JSON of --trace", keys({"traceEvents": steady}, ""))


def add_arguments(facts, command, help):
    usage = re.search(r"^Usage: (.*)", help, re.M)[1]
    required_flags = re.findall(r"(--[\w-]+) <", usage)
    places = re.findall(r"^  ([<\[])", help, re.M)
    gives = [f"argument {number}" for number in range(1, len(places) + 1)]
    needs = [it for it, mark in zip(gives, places) if mark == "<"] + required_flags
    facts.add(command, gives, needs)
    for short, long, value, rest in re.findall(
        r"^ +(?:(-\w), )?(--[\w-]+)( <\S+>)?(.*)", help, re.M
    ):
        # A default in words is part of the description, which may be reworded.
        default = re.findall(r"\[(default: [^ \]]+)\]", rest)
        facts.add(
            f"{command} {long}",
            ["a value" if value else "a switch", *default, *[short] * bool(short)],
        )


def add_viewer_flags(facts, source):
    """From its source, because building the viewer takes a GPU stack."""
    for name, type in re.findall(r"#\[arg\(\s*long\b.*?\)\]\s*(\w+): (\w*)", source, re.S):
        facts.add(
            f"dotwork-viewer --{name.replace('_', '-')}",
            ["a switch" if type == "bool" else "a value"],
        )


def keys(value, path):
    """The path and the kind of everything in a JSON value."""
    kinds = {
        bool: "boolean",
        int: "number",
        float: "number",
        str: "string",
        list: "array",
        dict: "object",
    }
    if value is not None and path:
        yield f"{path}: {kinds[type(value)]}"
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from keys(inner, f"{path}.{'*' if path in KEYED_BY_DATA else key}")
    elif isinstance(value, list):
        for inner in value:
            yield from keys(inner, f"{path}[]")
