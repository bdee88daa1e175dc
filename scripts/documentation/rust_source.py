"""Finds what Rust files define, from their text alone, so that the checks need no build.

It follows brackets and reads the words before each one. That is enough for formatted code. It does not
expand macros: an item in a macro's body counts as defined in that file.
"""

import re
from dataclasses import dataclass
from functools import cached_property

COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|/\*.*?\*/|\bb?r(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.[^']*|[^'\\])'""", re.S
)
ATTRIBUTE = re.compile(r"#!?\[(?:[^\[\]]|\[[^\[\]]*\])*\]")
VISIBILITY = r"(?P<visibility>pub(?:\([^)]*\))?\s+)?"
ITEM = re.compile(
    VISIBILITY + r"(?:(?:const|async|unsafe|extern)\s+)*"
    r"(?P<kind>fn|struct|enum|union|trait|type|const|static|mod|impl|use|macro_rules)\b"
    r"!?\s*(?:mut\s+)?(?P<name>\w*)"
)
FIELD_OR_VARIANT = re.compile(VISIBILITY + r"(?P<name>\w+)\s*(?::(?!:)|\(|=|$)")


@dataclass
class Item:
    """A declaration. `parent` is the impl, trait, type or inline module that it is in."""

    kind: str
    names: list  # Several for an impl (its type, then its trait) and for a `use`.
    parent: "Item | None"
    is_pub: bool
    is_hidden: bool  # By an attribute of its own, or of a parent.
    attributes: str
    docs: list  # The number and the text of each `///` line.

    @property
    def owners(self):
        """The names that can stand before `::` in a path to it."""
        return self.parent.names if self.parent else []


def without_generics(text):
    text = text.replace("->", " ")
    while (shorter := re.sub(r"<[^<>]*>", "", text)) != text:
        text = shorter
    return text


def declared_names(kind, name, header):
    if kind == "use":
        return re.findall(r"(\w+)\s*(?=[,}]|$)", header)
    if kind != "impl":
        return [name]
    signature = re.split(r"\bwhere\b", without_generics(header.split("impl", 1)[1]))[0]
    sides = reversed(re.split(r"\bfor\b", signature))
    return [(re.findall(r"\w+", side) or [""])[-1] for side in sides]


class RustFile:
    def __init__(self, path):
        self.path, self.text = path, path.read_text(encoding="utf-8")

    @cached_property
    def code(self):
        """The text with its comments and literals blanked, and all else at the same offsets."""
        return COMMENT_OR_LITERAL.sub(lambda it: " " * len(it[0]), self.text)

    @cached_property
    def closers(self):
        """The offset of each closing bracket, by that of its opening one."""
        opened, closers = [], {}
        for bracket in re.finditer(r"[][(){}]", self.code):
            if bracket[0] in "([{":
                opened.append(bracket.start())
            elif opened:
                closers[opened.pop()] = bracket.start()
        return closers

    @cached_property
    def items(self):
        return list(self.items_between(0, len(self.code), None))

    def items_between(self, start, end, parent):
        is_list = parent is not None and parent.kind in ("struct", "enum", "union", "member")
        stops, at = re.compile(r"[([{,]" if is_list else r"[([{;]"), start
        while start < end:
            stop = stops.search(self.code, at, end)
            here = stop.start() if stop else end
            at = self.closers.get(here, here) + 1
            if stop and self.code[here - 1 : here + 1] == "$(":
                yield from self.items_between(here + 1, at - 1, parent)
            if stop and (stop[0] in "([" or self.code[here - 2 : here + 1] == "::{"):
                continue
            item = self.read_item(start, here, parent, is_list)
            if item:
                yield item
            if stop and stop[0] == "{" and not (item and item.kind in ("fn", "const", "static")):
                is_scope = item and item.kind != "macro_rules"
                yield from self.items_between(here + 1, at - 1, item if is_scope else parent)
            start = at

    def read_item(self, start, end, parent, is_list):
        header = ATTRIBUTE.sub("", self.code[start:end]).strip()
        found = (FIELD_OR_VARIANT if is_list else ITEM).match(header)
        if not found:
            return None
        kind = "member" if is_list else found["kind"]
        attributes = " ".join(ATTRIBUTE.findall(self.code, start, end))
        docs = [
            (self.text.count("\n", 0, it.start()) + 1, it[1])
            for it in re.compile(r"///(.*)").finditer(self.text, start, end)
        ]
        return Item(
            kind=kind,
            names=declared_names(kind, found["name"], header),
            parent=parent,
            is_pub=(found["visibility"] or "").strip() == "pub",
            is_hidden="doc(hidden)" in attributes or bool(parent and parent.is_hidden),
            attributes=attributes,
            docs=docs,
        )

    def defines(self, name, owner=None):
        """Whether it defines `name`, as a part of the type, trait or module `owner` if one is given."""
        modules = {part.removesuffix(".rs").replace("-", "_") for part in self.path.parts}
        for item in self.items:
            if item.kind not in ("impl", "use") and name in item.names:
                if not owner or owner in item.owners or (not item.parent and owner in modules):
                    return True
        return False


class Workspace:
    """The Rust files in `root`'s crates."""

    def __init__(self, root):
        self.root = root
        self.crates = sorted(it for it in root.glob("crates/*") if (it / "src").is_dir())
        paths = [it for crate in self.crates for it in sorted((crate / "src").rglob("*.rs"))]
        self.files = {path: RustFile(path) for path in paths}

    def file(self, path):
        return self.files.get(path) or RustFile(path)

    @cached_property
    def words(self):
        """Every word of the code and its literals.

        Comments are left out, since one may still mention a name that is gone. Words in capitals are the
        exception, because comments are where invariants get their names.
        """
        words = set()
        for file in self.files.values():
            uncommented = COMMENT_OR_LITERAL.sub(lambda it: it[0] * (it[0][0] != "/"), file.text)
            words.update(re.findall(r"\w+", uncommented), re.findall(r"\b[A-Z]{2,}\b", file.text))
        return words
