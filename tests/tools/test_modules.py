"""Dependencies between the modules of lib/ run one way, as lib/CMakeLists.txt declares them."""

import re

from conftest import ROOT


def test_a_module_includes_only_what_it_uses():
    allowed = {}
    declarations = (ROOT / "lib/CMakeLists.txt").read_text()
    for name, uses in re.findall(r"^ep_module\((\w+)(?: USES ([a-z ]+))?", declarations, re.M):
        allowed[name] = {name}.union(*(allowed[used] for used in uses.split()))
    assert set(allowed) == {path.name for path in (ROOT / "lib").iterdir() if path.is_dir()}
    for path in (ROOT / "lib").rglob("*.?pp"):
        included = set(re.findall(r'^#include "(\w+)/', path.read_text(), re.M))
        assert included <= allowed[path.relative_to(ROOT / "lib").parts[0]], path
