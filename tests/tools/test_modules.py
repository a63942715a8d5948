"""Dependencies between the modules of lib/ run one way, as their CMakeLists.txt declare them."""

import functools
import re

import pytest
from conftest import ROOT

LIB = ROOT / "lib"
MODULES = sorted(str(path.parent.relative_to(LIB)) for path in LIB.glob("*/*/CMakeLists.txt"))


@functools.cache
def reachable(module):
    """A cycle makes this recurse without end, which fails the test."""
    uses = re.search(r"USES ([a-z_/\s]+)", (LIB / module / "CMakeLists.txt").read_text())
    return {module}.union(*(reachable(used) for used in (uses[1].split() if uses else [])))


@pytest.mark.parametrize("module", MODULES)
def test_a_module_includes_only_what_it_uses(module):
    for path in (LIB / module).rglob("*.?pp"):
        assert set(re.findall(r'^#include "(\w+/\w+)/', path.read_text(), re.M)) <= reachable(module), path


def test_the_core_uses_nothing_else():
    core = {module for module in MODULES if module.startswith("core/")}
    assert set().union(*map(reachable, core)) == core
