"""The manual is true: its examples run, it has every flag, and it renders."""

import re

import pytest
from conftest import BIN, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "man").glob("*.md"))]
TOOLS = sorted(path.stem for path in (ROOT / "tools").glob("ep-*.cpp"))
FLAG = r"(?<![\w-])(--[a-z][a-z-]*|-[A-Za-z])(?![\w-])"


def examples(page):
    """Each command of the page's console blocks, with what it must print."""
    found = []
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S):
        for line in block.splitlines(keepends=True):
            if line.startswith("$ "):
                found.append([line[2:], ""])
            elif line.startswith("> ") and not found[-1][1]:
                found[-1][0] += line[2:]
            else:
                found[-1][1] += line
    return found


def messages_last(text):
    """One tool's message may overtake the next tool's output."""
    return sorted(text.splitlines(), key=lambda line: bool(re.match(r"ep-[a-z]+: ", line)))


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_print_what_the_page_shows(sh, page):
    commands = examples(page)
    script = "exec 2>&1 < /dev/null\n" + "".join(f"{command}printf '\\36'\n" for command, _ in commands)
    sh.write(".examples", script)
    printed = sh("bash .examples").stdout.split("\x1e")[:-1]
    assert len(printed) == len(commands)
    for (command, shown), text in zip(commands, printed):
        assert messages_last(text) == messages_last(shown), command


@pytest.mark.parametrize("tool", TOOLS)
def test_every_flag_is_on_its_page_and_help_ends_with_an_example(sh, tool):
    options, example = sh(f"{tool} --help").stdout.split("\nExample:\n")
    assert tool in example
    own, shared = options.split("Options of every tool:")
    common = (ROOT / "man/ep.7.md").read_text()
    page = ROOT / f"man/{tool}.1.md"
    assert examples(page)
    for text, manual in [(own, page.read_text() + " --list-functions --help-function"), (shared, common)]:
        flags = {flag for names in re.findall(r"^  (-\S+(?: --\S+)?)", text, re.M) for flag in re.findall(FLAG, names)}
        assert flags - set(re.findall(FLAG, manual)) == set()


@pytest.mark.parametrize("tool", TOOLS)
def test_completions_offer_the_flags(sh, tool):
    function = "_" + tool.replace("-", "_")
    offered = sh(f'source <({tool} --completion bash); {function} {tool} --stats-e {tool}; echo "${{COMPREPLY[@]}}"')
    assert offered.stdout == "--stats-every\n"
    listed = sh(f"""zsh -c '_arguments() {{ print -rl -- "$@" }}; source <({tool} --completion zsh)'""")
    assert "--stats-every[" in listed.stdout


@pytest.mark.parametrize("page", PAGES[1:], ids=lambda page: page.name)
def test_a_page_renders_is_listed_and_refers_to_pages_that_exist(sh, page):
    built = BIN.parent / f"man/man{page.stem[-1]}/{page.stem}"
    assert sh(f"groff -k -t -man -Tutf8 -z -wall -Wbreak {built}").stderr == ""
    assert f"(man/{page.name})" in PAGES[0].read_text()
    for name, section in re.findall(r"\b(ep(?:-[a-z]+)?)\((\d)\)", page.read_text()):
        assert ROOT / f"man/{name}.{section}.md" in PAGES
