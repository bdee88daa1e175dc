"""Prints a crate's public items, one a line, from rustdoc's JSON. public-api.sh runs it.

Auto-trait and blanket impls are left out. Nothing printed depends on the machine, on the order of the
source or on private module names.
"""

import json
import sys

with open(sys.argv[1], encoding="utf-8") as file:
    CRATE = json.load(file)
INDEX, PATHS = CRATE["index"], CRATE["paths"]
ROOT = INDEX[str(CRATE["root"])]
# Derives add these beside the traits that were asked for, and they vary with the compiler.
COMPILER_TRAITS = {"StructuralPartialEq", "TrivialClone"}


def variant(tagged):
    """The tag and the content of a serialized enum."""
    return (tagged, None) if isinstance(tagged, str) else next(iter(tagged.items()))


def items(ids):
    """Those of the items that are not hidden."""
    return [INDEX[str(id)] for id in ids if str(id) in INDEX]


def listed(opening, parts, closing=""):
    parts = list(parts)
    return opening + ", ".join(parts) + closing if parts else ""


def show_path(path):
    known = PATHS.get(str(path["id"]))
    segments = known["path"] if known else path["path"].split("::")
    name = segments[-1]
    if known and segments[0] in ("core", "alloc", "std"):
        if name in ("Error", "Result") and segments[1] in ("error", "fmt", "io"):
            name = f"{segments[1]}::{name}"
    elif known and segments[0] != ROOT["name"]:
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
    sys.exit(f"public-api.py cannot print a type of kind `{kind}`")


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


def show_attributes(item):
    text = "#[deprecated] " * bool(item["deprecation"])
    for kind, inner in map(variant, item["attrs"]):
        if kind == "non_exhaustive":
            text += "#[non_exhaustive] "
        elif kind == "repr" and (inner["int"] or inner["kind"] != "rust"):
            text += f"#[repr({inner['int'] or inner['kind']})] "
    return text


def show_fields(shape):
    """The fields of a struct or variant, with `..` or `_` for those that are private."""
    kind, inner = variant(shape)
    if inner is None:
        return ""
    if kind == "tuple":
        types = [items([id]) for id in inner]
        if inner and not any(types):
            return " { .. }"
        shown = [show_type(it[0]["inner"]["struct_field"]) if it else "_" for it in types]
        return f"({', '.join(shown)})"
    fields = items(inner["fields"])
    shown = [f"{it['name']}: {show_type(it['inner']['struct_field'])}" for it in fields]
    return listed(" { ", shown + [".."] * inner["has_stripped_fields"], " }")


def show_item(item, path, in_trait=False):
    kind, inner = variant(item["inner"])
    if kind == "function":
        inputs = ", ".join(show_input(*input) for input in inner["sig"]["inputs"])
        signature = f"{show_generics(inner)}({inputs}){show_output(inner['sig'])}{show_where(inner)}"
        return f"{show_header(inner['header'])}fn {path}{signature}" + " { .. }" * (
            in_trait and inner["has_body"]
        )
    if kind in ("constant", "assoc_const", "static"):
        default = " = .." * bool(in_trait and inner["value"])
        return f"{kind if kind == 'static' else 'const'} {path}: {show_type(inner['type'])}{default}"
    if kind in ("type_alias", "assoc_type"):
        value = f" = {show_type(inner['type'])}" if inner["type"] else ""
        return f"type {path}{show_generics(inner)}{show_bounds(inner.get('bounds'))}{value}"
    if kind == "struct":
        return f"struct {path}{show_generics(inner)}{show_fields(inner['kind'])}{show_where(inner)}"
    if kind == "enum":
        return f"enum {path}{show_generics(inner)}{show_where(inner)}"
    if kind == "variant":
        value = f" = {inner['discriminant']['value']}" if inner["discriminant"] else ""
        return f"variant {path}{show_fields(inner['kind'])}{value}"
    if kind == "trait":
        rest = show_generics(inner) + show_bounds(inner["bounds"]) + show_where(inner)
        return f"{'unsafe ' * inner['is_unsafe']}trait {path}{rest}"
    if kind == "proc_macro":
        return f"{inner['kind']} macro {path}{listed('(', inner['helpers'], ')')}"
    if kind in ("module", "macro"):
        return f"{kind} {path}"
    sys.exit(f"public-api.py cannot print `{path}`, an item of kind `{kind}`")


def show_impl(impl):
    trait = f"{show_path(impl['trait'])} for " if impl["trait"] else ""
    return f"impl{show_generics(impl)} {trait}{show_type(impl['for'])}{show_where(impl)}"


def written_impls(ids):
    impls = (item["inner"]["impl"] for item in items(ids))
    return [it for it in impls if not it["is_synthetic"] and not it["blanket_impl"]]


def impl_lines(impl, path):
    members = sorted(items(impl["items"]), key=lambda member: member["name"])
    if impl["trait"]:
        if show_path(impl["trait"]) in COMPILER_TRAITS:
            return []
        types = [show_item(it, it["name"]) for it in members if "assoc_type" in it["inner"]]
        return [show_impl(impl) + listed(" { ", types, " }")]
    # A method of a generic type depends on the bounds of its block.
    block = f" in {show_impl(impl)}" if show_generics(impl) or "<" in show_type(impl["for"]) else ""
    return [show_attributes(it) + show_item(it, f"{path}::{it['name']}") + block for it in members]


def member_lines(item, path):
    kind, inner = variant(item["inner"])
    lines = set()
    if kind in ("enum", "trait"):
        for member in items(inner["variants" if kind == "enum" else "items"]):
            name = f"{path}::{member['name']}"
            lines.add(show_attributes(member) + show_item(member, name, kind == "trait"))
    if kind in ("struct", "enum", "trait"):
        for impl in written_impls(inner["implementations" if kind == "trait" else "impls"]):
            # An impl for one of this crate's types is listed with the type.
            target = impl["for"].get("resolved_path")
            if kind != "trait" or not target or PATHS.get(str(target["id"]), {}).get("crate_id"):
                lines.update(impl_lines(impl, path))
    return sorted(lines)


def walk(module, prefix):
    """Gives the path and the lines of each item that can be named through the module."""
    for item in items(module["inner"]["module"]["items"]):
        name, use = item["name"], item["inner"].get("use")
        if use:
            name, target = use["name"], items([use["id"]])
            if not target or target[0]["crate_id"]:
                known = PATHS.get(str(use["id"]))
                origin = known["path"][0] if known else use["source"]
                yield prefix + name, [f"use {prefix}{name}{'::*' * use['is_glob']} from {origin}"]
                continue
            item = target[0]
            if use["is_glob"]:
                yield from walk(item, prefix)
                continue
        path = prefix + name
        members = [f"    {line}" for line in member_lines(item, path)]
        yield path, [show_attributes(item) + show_item(item, path), *members]
        if "module" in item["inner"]:
            yield from walk(item, f"{path}::")


for _, lines in sorted(walk(ROOT, "")):
    print("\n".join(lines))
