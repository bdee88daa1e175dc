"""The facts of the crates as packages: features, compiler, dependencies and stable names."""

import re
from pathlib import Path

from .build import series

# Their types appear in the API, so a user's copy of each must be compatible with ours.
PUBLIC_DEPENDENCIES = {"bytemuck", "glam", "rand_core"}
# Their types belong to programs, not to the engine.
FRONT_ENDS = {"dotwork-capi", "dotwork-cli", "dotwork-samples", "dotwork-viewer"}
NAMED_DERIVES = {
    "Authoring": "fields",
    "BufferElement": "buffer",
    "Component": "component",
    "Event": "event",
}


def add_facts(facts, build):
    facts.add("new stable names")
    for name, package in build.packages.items():
        add_package(facts, package)
        if name not in FRONT_ENDS:
            for file in (Path(package["manifest_path"]).parent / "src").rglob("*.rs"):
                if file.stem != "tests":
                    facts.add(
                        "new stable names", needs=bare_names(file.read_text(encoding="utf-8"))
                    )


def loose_siblings(packages):
    """The crates call each other's hidden items, so each must require the others' exact versions."""
    for name, package in packages.items():
        for dependency in package["dependencies"]:
            sibling = packages.get(dependency["name"])
            if (
                sibling
                and dependency["kind"] != "dev"
                and dependency["req"] != f"={sibling['version']}"
            ):
                yield f"{name} must require exactly ={sibling['version']} of {sibling['name']}"


def add_package(facts, package):
    name, features = package["name"], package["features"]
    facts.add(f"package {name}", needs=[f"Rust {package['rust_version']}"])
    for dependency in package["dependencies"]:
        if dependency["name"] in PUBLIC_DEPENDENCIES and not dependency["kind"]:
            version = [f"version {series(dependency['req'])}"]
            facts.add(f"dependency {dependency['name']}", gives=version, needs=version)
    for feature in features:
        implied = implied_by(feature, features) - {feature}
        facts.add(f"package {name} feature {feature}", [f"feature {it}" for it in implied])


def implied_by(feature, features):
    found, pending = set(), [feature]
    while pending:
        if (next := pending.pop()) in features and next not in found:
            found.add(next)
            pending += features[next]
    return found


def bare_names(source):
    """The components, events and authoring types in Rust text whose names have no `dotwork:`.

    The tests see only the types that a running game registers. This also finds the rest.
    """
    code = re.sub(r"//.*", "", re.split(r"#\[cfg\(test\)\]\s*mod \w+ \{", source)[0])
    declaration = r"((?:#\[[^\]]*\]\s*)+)(?:pub(?:\(\w+\))?\s+)?(?:struct|enum)\s+(\w+)"
    for attributes, name in re.findall(declaration, code):
        derived = re.findall(r"\w+", " ".join(re.findall(r"derive\((.*?)\)", attributes, re.S)))
        for derive, helper in NAMED_DERIVES.items():
            given = re.search(rf'{helper}\([^)]*?\bname = "(.*?)"', attributes)
            stable = given[1] if given else name
            if derive in derived and not stable.startswith("dotwork:"):
                yield f"the {derive} name `{stable}` to be free (it lacks `dotwork:`)"
