"""The facts of Rust libraries, from rustdoc's JSON with hidden items left in.

Hidden items are no promise. They are needed here because a hidden field still stops a struct literal,
and a hidden trait item must still be implemented.
"""

import re

from rustdoc_text import (
    COMPILER_TRAITS,
    CRATE,
    items,
    open_crate,
    show_bound,
    show_binder,
    show_header,
    show_input,
    show_path,
    show_type,
    variant,
)

STABLE_AUTO_TRAITS = {"Send", "Sync", "Unpin", "UnwindSafe", "RefUnwindSafe"}


def add_facts(facts, files):
    """Adds the facts of crates that may refer to each other."""
    public, former = {}, {}
    for file in files:
        open_crate(file)
        exported = [(path.split("::")[-1], item) for path, item, _ in exports(CRATE.root, "", set())]
        public[CRATE.name] = {item["name"] for _, item in exported}
        for name, old in former_names(exported):
            former[CRATE.name, name] = old
            public[CRATE.name].add(old)
    for file in files:
        open_crate(file)
        # Signatures go on spelling a renamed type as it was released.
        for path in (known["path"] for known in CRATE.paths.values()):
            path[-1] = former.get((path[0], path[-1]), path[-1])
        Lister(facts, public).add_crate()


def former_names(exported):
    """The own name and the other name of each type or trait that is exported under both."""
    own = {item["id"] for name, item in exported if name == item["name"]}
    for name, item in exported:
        is_type = item["inner"].keys() & {"struct", "enum", "trait"}
        if is_type and item["id"] in own and name != item["name"]:
            yield item["name"], name


def behind_alias(item):
    """The struct for which `item` is a deprecated alias that works wherever the struct does, or `item`.

    A type alias is no constructor, and `use Alias::*` does not import an enum's variants.
    """
    alias = item["inner"].get("type_alias")
    path = alias and item["deprecation"] and alias["type"].get("resolved_path")
    for target in items([path["id"]]) if path else []:
        struct = target["inner"].get("struct")
        if struct and not target["crate_id"] and not struct["generics"]["params"]:
            kind, ids = variant(struct["kind"])
            if kind == "plain" or (kind == "tuple" and len(items(ids)) < len(ids)):
                return target
    return item


def notes(item):
    """The attributes that rustdoc has only as text."""
    return [inner for kind, inner in map(variant, item["attrs"]) if kind == "other"]


def is_hidden(item):
    return "#[doc(hidden)]" in notes(item)


def shown(ids):
    return [item for item in items(ids) if not is_hidden(item)]


def features(item):
    """The Cargo features that an item's `cfg` mentions."""
    conditions = " ".join(note for note in notes(item) if "cfg" in note.lower())
    return {f"feature {it}" for it in re.findall(r'"feature", value: Some\("(.*?)"', conditions)}


def exports(module, prefix, gates):
    """The path and item of all that can be named through a module, and the features that takes."""
    for item in shown(module["inner"]["module"]["items"]):
        name, use, needed = item["name"], item["inner"].get("use"), gates | features(item)
        if use:
            name, target = use["name"], items([use["id"]])
            if target and not target[0]["crate_id"]:
                item = target[0]
                if is_hidden(item):
                    continue
                if use["is_glob"]:
                    yield from exports(item, prefix, needed)
                    continue
        yield prefix + name, behind_alias(item), needed
        if "module" in item["inner"]:
            yield from exports(item, f"{prefix}{name}::", needed)


def written_parameters(owner):
    """The generic parameters, without those that stand for an `impl Trait` argument."""
    parameters = owner["generics"]["params"]
    return [it for it in parameters if not it["kind"].get("type", {}).get("is_synthetic")]


def renamer(*owners):
    """A function that numbers the generic parameters of `owners` in a text. Their names are free."""
    names = [it["name"] for owner in owners for it in written_parameters(owner)]
    lifetimes, others = (
        [it for it in names if it.startswith("'") == kind] for kind in (True, False)
    )
    numbered = {name: f"'l{index}" for index, name in enumerate(lifetimes, 1)}
    numbered |= {name: f"T{index}" for index, name in enumerate(others, 1)}
    return lambda text: re.sub(r"(?<![\w:])'?\w+", lambda it: numbered.get(it[0], it[0]), text)


def bounds(owner):
    """What the generics give and need, whether it is written in line or after `where`."""
    written = set()
    for parameter in written_parameters(owner):
        kind, inner = variant(parameter["kind"])
        limits = (
            inner["outlives"] if kind == "lifetime" else map(show_bound, inner.get("bounds", []))
        )
        written.update(f"{parameter['name']}: {limit}" for limit in limits)
    for kind, inner in map(variant, owner["generics"]["where_predicates"]):
        if kind == "lifetime_predicate":
            written.update(f"{inner['lifetime']}: {limit}" for limit in inner["outlives"])
        elif kind == "bound_predicate":
            left = show_binder(inner) + show_type(inner["type"])
            written.update(f"{left}: {show_bound(bound)}" for bound in inner["bounds"])
        else:
            written.add(f"{show_type(inner['lhs'])} == {inner['rhs']}")
    relaxed = {it for it in written if it.endswith("?Sized")}
    return relaxed, written - relaxed


def parameters(owner):
    """What the generic parameters of a type or trait give and need. One with a default is optional."""
    gives, needs = bounds(owner)
    for parameter in written_parameters(owner):
        name, (kind, inner) = parameter["name"], variant(parameter["kind"])
        gives.add(
            f"parameter {name}" + (f": {show_type(inner['type'])}" if kind == "const" else "")
        )
        if default := inner.get("default"):
            gives.add(f"default {name} = {default if kind == 'const' else show_type(default)}")
        else:
            needs.add(f"an argument for {name}")
    return gives, needs


def function(inner):
    """What a function gives and needs."""
    (gives, needs), header, signature = bounds(inner), inner["header"], inner["sig"]
    inputs = []
    for number, (name, type) in enumerate(signature["inputs"], 1):
        if "impl_trait" in type:
            needs.update(f"argument {number}: {show_bound(it)}" for it in type["impl_trait"])
            inputs.append("impl")
        else:
            inputs.append(show_input(name, type) if name == "self" else show_type(type))
    output = show_type(signature["output"]) if signature["output"] else "()"
    if output.startswith("impl "):
        gives.update(f"result: {show_bound(it)}" for it in signature["output"]["impl_trait"])
        output = "impl"
    # A caller may list the types in a turbofish, so their number is part of the signature.
    types = [it["name"] for it in written_parameters(inner) if "lifetime" not in it["kind"]]
    start = show_header({**header, "is_const": False, "is_unsafe": False})
    gives.add(f"{start}fn<{', '.join(types)}>({', '.join(inputs)}) -> {output}")
    gives.update(["const"] * header["is_const"])
    needs.update(["unsafe"] * header["is_unsafe"])
    return gives, needs


def value(item):
    """What a function, a constant or a type alias gives and needs, and the owners of its generics."""
    kind, inner = variant(item["inner"])
    if kind == "function":
        return *function(inner), [inner]
    if kind in ("constant", "assoc_const", "static"):
        return {f"{kind}: {show_type(inner['type'])}"}, set(), []
    gives, needs = parameters(inner)
    gives.update(f"bound {show_bound(bound)}" for bound in inner.get("bounds", []))
    gives.add(f"type = {show_type(inner['type'])}" if inner["type"] else "type")
    return gives, needs, [inner]


def fields(item, shape):
    """What the fields of a struct or of a variant give."""
    kind, inner = variant(shape)
    ids = [] if inner is None else inner if kind == "tuple" else inner["fields"]
    visible = shown(ids)
    gives = {f"field {it['name']}: {show_type(it['inner']['struct_field'])}" for it in visible}
    is_whole = len(visible) == len(ids) and not (
        kind != "tuple" and inner and inner["has_stripped_fields"]
    )
    if is_whole and "non_exhaustive" not in item["attrs"]:
        form = "unit" if inner is None else "tuple" if kind == "tuple" else "named"
        gives.add(
            f"a {form} literal of exactly ({', '.join(sorted(it['name'] for it in visible))})"
        )
    for attribute, layout in map(variant, item["attrs"]):
        if attribute == "repr" and layout["kind"] != "rust":
            gives.add(f"repr({layout['kind']}) of ({', '.join(it['name'] for it in visible)})")
    return gives


def variants(item, inner):
    members = items(inner["variants"])
    visible = [it for it in members if not is_hidden(it)]
    gives = set()
    if visible == members and "non_exhaustive" not in item["attrs"]:
        gives.add(f"a match on exactly ({', '.join(sorted(it['name'] for it in members))})")
    for attribute, layout in map(variant, item["attrs"]):
        if attribute == "repr" and layout["int"]:
            gives.add(f"repr({layout['int']})")
    # Only an enum with no fields can be cast to a number.
    if all(it["inner"]["variant"]["kind"] == "plain" for it in members):
        number = -1
        for member in members:
            given = member["inner"]["variant"]["discriminant"]
            number = int(given["value"]) if given else number + 1
            gives.update([f"{member['name']} as {number}"] * (member in visible))
    return gives


def is_required(member):
    kind, inner = variant(member["inner"])
    return not inner[{"function": "has_body", "assoc_const": "value", "assoc_type": "type"}[kind]]


class Lister:
    """Lists the current crate. `public` has the names that each of our crates exports."""

    def __init__(self, facts, public):
        self.facts, self.public = facts, public
        self.exports = list(exports(CRATE.root, f"{CRATE.name}::", set()))
        self.exported_ids = {item["id"] for _, item, _ in self.exports}

    def add(self, subject, gives, needs, owners):
        rename = renamer(*owners)
        self.facts.add(subject, map(rename, gives), map(rename, needs))

    def is_nameable(self, path):
        """Whether a user can write the type or trait at the end of a resolved path."""
        known = CRATE.paths.get(str(path["id"]))
        if not known or not known["crate_id"]:
            return path["id"] in self.exported_ids
        crate, name = known["path"][0], known["path"][-1]
        return crate not in self.public or name in self.public[crate]

    def add_crate(self):
        for path, item, gates in self.exports:
            self.facts.add(path, needs=gates)
            self.add_item(path, item, gates)
            # A new name there could clash with another of the user's glob imports.
            if (module := path.rpartition("::")[0]).endswith("::prelude"):
                self.facts.add(module, needs=[f"the name {path.rpartition('::')[2]} to be free"])
        for item in CRATE.index.values():
            if not item["crate_id"] and item["inner"].get("impl", {}).get("trait"):
                self.add_trait_impl(item)

    def add_item(self, path, item, gates):
        kind, inner = variant(item["inner"])
        if kind == "use":
            known = CRATE.paths.get(str(inner["id"]), {"path": [inner["source"]]})["path"]
            self.facts.add(path, [f"{known[-1]} of {known[0]}"])
        elif kind in ("module", "macro", "extern_crate"):
            self.facts.add(path, [kind])
        elif kind == "proc_macro":
            self.facts.add(
                path, [f"{inner['kind']} macro", *(f"#[{it}]" for it in inner["helpers"])]
            )
        elif kind == "trait":
            self.add_trait(path, inner)
        elif kind in ("struct", "enum"):
            self.add_type(path, item, gates)
        else:
            self.add(path, *value(item))

    def add_type(self, path, item, gates):
        kind, inner = variant(item["inner"])
        gives, needs = parameters(inner)
        gives |= fields(item, inner["kind"]) if kind == "struct" else variants(item, inner)
        self.add(path, gives | {kind}, needs, [inner])
        for member in shown(inner.get("variants", [])):
            gives = fields(member, member["inner"]["variant"]["kind"])
            self.add(f"{path}::{member['name']}", gives, features(member), [inner])
        for block in shown(inner["impls"]):
            impl = block["inner"]["impl"]
            for member in [] if impl["trait"] else shown(impl["items"]):
                (gives, needs, owners), (relaxed, limits) = value(member), bounds(impl)
                needs |= limits | (features(block) | features(member)) - gates
                # One name may be defined for several instances of a generic type.
                target = re.sub(r"'\w+", "'_", renamer(impl)(show_type(impl["for"])))
                subject = f"{path}::{member['name']}" + f" on {target}" * ("<" in target)
                self.add(subject, gives | relaxed, needs, [impl, *owners])

    def is_sealed(self, trait):
        """Whether implementing it would take something that users cannot name."""
        if any(is_hidden(it) and is_required(it) for it in items(trait["items"])):
            return True
        paths = [it["trait_bound"]["trait"] for it in trait["bounds"] if "trait_bound" in it]
        local = (
            it["inner"]["trait"] for it in items(path["id"] for path in paths) if not it["crate_id"]
        )
        return not all(map(self.is_nameable, paths)) or any(map(self.is_sealed, local))

    def add_trait(self, path, trait):
        (gives, needs), is_open = parameters(trait), not self.is_sealed(trait)
        gives.update(["trait"], ["dyn"] * trait["is_dyn_compatible"])
        for bound in trait["bounds"]:
            if "trait_bound" not in bound or self.is_nameable(bound["trait_bound"]["trait"]):
                gives.add(f"supertrait {show_bound(bound)}")
                needs.update([f"supertrait {show_bound(bound)}"] * is_open)
        if is_open:
            gives.add("an unsafe impl by users" if trait["is_unsafe"] else "an impl by users")
            needs.update(f"item {it['name']}" for it in items(trait["items"]) if is_required(it))
        self.add(path, gives, needs, [trait])
        for member in shown(trait["items"]):
            gives, needs, owners = value(member)
            # Users both call and implement it, so it can change in neither direction.
            if is_open:
                gives = needs = gives | needs
            self.add(f"{path}::{member['name']}", gives, needs | features(member), [trait, *owners])

    def add_trait_impl(self, item):
        impl = item["inner"]["impl"]
        trait, target = show_path(impl["trait"]), impl["for"].get("resolved_path")
        if (
            impl["blanket_impl"]
            or impl["is_negative"]
            or is_hidden(item)
            or trait in COMPILER_TRAITS
        ):
            return
        if impl["is_synthetic"] and trait not in STABLE_AUTO_TRAITS:
            return
        if not self.is_nameable(impl["trait"]) or (target and not self.is_nameable(target)):
            return
        gives, needs = bounds(impl)
        # The trait hides an item, and its impls do not say so again.
        declared = (it["inner"]["trait"]["items"] for it in items([impl["trait"]["id"]]))
        hidden = {it["name"] for ids in declared for it in items(ids) if is_hidden(it)}
        for member in shown(impl["items"]):
            if "assoc_type" in member["inner"] and member["name"] not in hidden:
                gives.add(f"{member['name']} = {show_type(member['inner']['assoc_type']['type'])}")
        header = re.sub(r"'l\d+", "'_", renamer(impl)(f"{show_type(impl['for'])}: {trait}"))
        self.add(f"{CRATE.name} impl {header}", gives, needs | features(item), [impl])
