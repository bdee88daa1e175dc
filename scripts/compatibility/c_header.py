"""The facts of the C header. A struct or a signature cannot change at all, since hosts are compiled."""

import re

HEADER = "crates/dotwork-capi/include/dotwork.h"


def add_facts(facts, header):
    code = re.sub(r"/\*.*?\*/|//[^\n]*", "", header, flags=re.S)
    for name, value in re.findall(r"^#define (DW_\w+) (.*)", code, re.M):
        facts.add(f"C {name}", [value.strip()])
    code = re.sub(r'^(#.*|extern "C" \{|\} *)$', "", code, flags=re.M)
    for declaration in re.findall(r"((?:[^;{]|\{.*?\})+);", code, re.S):
        text = " ".join(declaration.split())
        if function := re.fullmatch(r"(.*?\(?\*?(dw_\w+)\)?)\(([^()]*)\)", text):
            types = [
                re.sub(r"(?<=[ *])\w+$", "", it.strip()).strip() for it in function[3].split(",")
            ]
            facts.add(f"C {function[2]}", [f"{function[1]}({', '.join(types)})"])
        else:
            facts.add(f"C {text.split()[-1]}", [text])
