"""Turns the types, bounds and generics in rustdoc's JSON back into Rust.

Nothing printed depends on the machine or on private module names. The facts of each release in
released/ were printed by this, so the spelling must not change.
"""

import json
import sys
from types import SimpleNamespace

# The crate that the functions below look ids up in.
CRATE = SimpleNamespace()
# Derives add these beside the traits that were asked for, and they vary with the compiler.
COMPILER_TRAITS = {"StructuralPartialEq", "TrivialClone"}


def open_crate(file):
    """Makes the crate in a JSON file the current one."""
    with open(file, encoding="utf-8") as text:
        parsed = json.load(text)
    CRATE.index, CRATE.paths = parsed["index"], parsed["paths"]
    CRATE.root = CRATE.index[str(parsed["root"])]
    CRATE.name = CRATE.root["name"]


def variant(tagged):
    """The tag and the content of a serialized enum."""
    return (tagged, None) if isinstance(tagged, str) else next(iter(tagged.items()))


def items(ids):
    """Those of the items that rustdoc has not left out."""
    return [CRATE.index[str(id)] for id in ids if str(id) in CRATE.index]


def listed(opening, parts, closing=""):
    parts = list(parts)
    return opening + ", ".join(parts) + closing if parts else ""


def show_path(path):
    known = CRATE.paths.get(str(path["id"]))
    segments = known["path"] if known else path["path"].split("::")
    name = segments[-1]
    if known and segments[0] in ("core", "alloc", "std"):
        if name in ("Error", "Result") and segments[1] in ("error", "fmt", "io"):
            name = f"{segments[1]}::{name}"
    elif known and segments[0] != CRATE.name:
        name = f"{segments[0]}::{name}"
    return name + show_arguments(path["args"])


def show_arguments(arguments):
    if not arguments:
        return ""
    kind, inner = variant(arguments)
    if kind == "parenthesized":
        return f"({', '.join(map(show_type, inner['inputs']))}){show_output(inner)}"
    parts = [show_term(argument) for argument in inner["args"]]
    for constraint in inner["constraints"]:
        kind, value = variant(constraint["binding"])
        rest = f" = {show_term(value)}" if kind == "equality" else show_bounds(value)
        parts.append(constraint["name"] + show_arguments(constraint["args"]) + rest)
    return listed("<", parts, ">")


def show_term(term):
    kind, inner = variant(term)
    if kind == "type":
        return show_type(inner)
    return inner if kind == "lifetime" else inner["expr"]


def show_output(signature):
    return f" -> {show_type(signature['output'])}" if signature["output"] else ""


def show_binder(owner):
    return listed("for<", map(show_parameter, owner["generic_params"]), "> ")


def show_type(type):
    kind, inner = variant(type)
    if kind in ("generic", "primitive"):
        return "!" if inner == "never" else inner
    if kind == "resolved_path":
        return show_path(inner)
    if kind == "borrowed_ref":
        lifetime = inner["lifetime"] + " " if inner["lifetime"] else ""
        return f"&{lifetime}{'mut ' * inner['is_mutable']}{show_type(inner['type'])}"
    if kind == "raw_pointer":
        return f"*{'mut' if inner['is_mutable'] else 'const'} {show_type(inner['type'])}"
    if kind == "tuple":
        return f"({', '.join(map(show_type, inner))}{',' * (len(inner) == 1)})"
    if kind == "slice":
        return f"[{show_type(inner)}]"
    if kind == "array":
        return f"[{show_type(inner['type'])}; {inner['len']}]"
    if kind == "impl_trait":
        return show_bounds(inner, "impl ")
    if kind == "dyn_trait":
        traits = [show_binder(bound) + show_path(bound["trait"]) for bound in inner["traits"]]
        return "dyn " + " + ".join(traits + [inner["lifetime"]] * bool(inner["lifetime"]))
    if kind == "function_pointer":
        inputs = ", ".join(show_type(type) for _, type in inner["sig"]["inputs"])
        start = show_binder(inner) + show_header(inner["header"])
        return f"{start}fn({inputs}){show_output(inner['sig'])}"
    if kind == "qualified_path":
        owner = show_type(inner["self_type"])
        if inner["trait"] and inner["trait"]["path"]:
            owner = f"<{owner} as {show_path(inner['trait'])}>"
        return f"{owner}::{inner['name']}{show_arguments(inner['args'])}"
    sys.exit(f"rustdoc_text.py cannot print a type of kind `{kind}`")


def show_bound(bound):
    kind, inner = variant(bound)
    if kind == "trait_bound":
        return show_binder(inner) + "?" * (inner["modifier"] == "maybe") + show_path(inner["trait"])
    if kind == "use":
        return f"use<{', '.join(variant(captured)[1] for captured in inner)}>"
    return inner


def show_bounds(bounds, opening=": "):
    return opening + " + ".join(map(show_bound, bounds)) if bounds else ""


def show_parameter(parameter):
    name, (kind, inner) = parameter["name"], variant(parameter["kind"])
    if kind == "lifetime":
        return name + listed(": ", inner["outlives"])
    if kind == "const":
        default = f" = {inner['default']}" if inner["default"] else ""
        return f"const {name}: {show_type(inner['type'])}{default}"
    default = f" = {show_type(inner['default'])}" if inner["default"] else ""
    return name + show_bounds(inner["bounds"]) + default


def show_generics(owner):
    parameters = owner["generics"]["params"]
    written = [it for it in parameters if not it["kind"].get("type", {}).get("is_synthetic")]
    return listed("<", map(show_parameter, written), ">")


def show_predicate(predicate):
    kind, inner = variant(predicate)
    if kind == "lifetime_predicate":
        return f"{inner['lifetime']}: {' + '.join(inner['outlives'])}"
    return show_binder(inner) + show_type(inner["type"]) + show_bounds(inner["bounds"])


def show_where(owner):
    return listed(" where ", map(show_predicate, owner["generics"]["where_predicates"]))


def show_header(header):
    words = "".join(f"{word} " for word in ("const", "async", "unsafe") if header[f"is_{word}"])
    abi = variant(header["abi"])[0]
    return words if abi == "Rust" else f'{words}extern "{abi}" '


def show_input(name, type):
    text = show_type(type)
    return text.replace("Self", "self") if name == "self" else f"{name}: {text}"
