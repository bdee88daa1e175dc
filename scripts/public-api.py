"""Prints a crate's public items, one a line, from rustdoc's JSON. public-api.sh runs it.

Auto-trait and blanket impls are left out. Nothing printed depends on the machine, on the order of the
source or on private module names.
"""

import sys

from rustdoc_text import (
    COMPILER_TRAITS, CRATE, items, listed, open_crate, show_bounds, show_generics, show_header,
    show_input, show_output, show_path, show_type, show_where, variant,
)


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
            if kind != "trait" or not target or CRATE.paths.get(str(target["id"]), {}).get("crate_id"):
                lines.update(impl_lines(impl, path))
    return sorted(lines)


def walk(module, prefix):
    """Gives the path and the lines of each item that can be named through the module."""
    for item in items(module["inner"]["module"]["items"]):
        name, use = item["name"], item["inner"].get("use")
        if use:
            name, target = use["name"], items([use["id"]])
            if not target or target[0]["crate_id"]:
                known = CRATE.paths.get(str(use["id"]))
                origin = known["path"][0] if known else use["source"]
                yield prefix + name, [f"use {prefix}{name}{'::*' * use['is_glob']} from {origin}"]
                continue
            item = target[0]
            if not use["is_glob"] and name != item["name"]:
                yield prefix + name, [f"use {item['name']} as {prefix}{name}"]
                continue
            if use["is_glob"]:
                yield from walk(item, prefix)
                continue
        path = prefix + name
        members = [f"    {line}" for line in member_lines(item, path)]
        yield path, [show_attributes(item) + show_item(item, path), *members]
        if "module" in item["inner"]:
            yield from walk(item, f"{path}::")


open_crate(sys.argv[1])
for _, lines in sorted(walk(CRATE.root, "")):
    print("\n".join(lines))
