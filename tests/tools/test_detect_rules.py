"""ep-detect --rules. That each rule matches as it would alone is tested in unit/detect."""

import signal

import pytest
from conftest import CHECKPOINTED
from records import EPOCH, event, stream

SHOP = """
type = "type"
key = "id"
within = "10s"

[[rule]]
name = "unpaid"
pattern = "order not followed by paid"

[[rule]]
name = "quick"
pattern = "order followed by paid"
within = "2s"
select = { severity = "'low'", level = 3, n = "COUNT(*)" }
"""
ORDERS = stream(event(1, "order", id=1), event(2, "order", id=2), event(3, "paid", id=2), event(50, "order", id=3),
                event(51, "paid", id=3))


def rule(name, pattern, more=""):
    return f'[[rule]]\nname = "{name}"\npattern = "{pattern}"\n{more}\n'


def found(result):
    return [(match["rule"], match["contextKey"]) for match in result.events]


@pytest.mark.parametrize("text", [SHOP, "\ufeff" + SHOP.replace("\n", "\r\n")])
def test_two_rules_in_one_pass(sh, text):
    sh.write("shop.toml", text)
    result = sh("ep-detect --rules shop.toml --stats", ORDERS)
    assert found(result) == [("quick", 2), ("unpaid", 1), ("quick", 3)]
    assert list(result.events[0].items())[-3:] == [("severity", "low"), ("level", 3), ("n", 2)]
    assert {name: counts["matches"] for name, counts in result.stats["rules"].items()} == {"unpaid": 1, "quick": 2}
    assert len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize("files", ["rules", "rules/*.toml", "rules/1.toml --rules rules/2.toml"])
def test_files_come_in_order_and_the_command_line_gives_defaults(sh, files):
    (sh.folder / "rules").mkdir()
    sh.write("rules/2.toml", rule("a", "paid"))
    sh.write("rules/1.toml", rule("b", "order -> paid"))
    sh.write("rules/README", "not TOML")
    sh.write("in", ORDERS)
    result = sh(f"ep-detect --rules {files} in --type type --key id --within 1s")
    assert found(result) == [("b", 2), ("a", 2), ("b", 3), ("a", 3)]


def test_a_rule_adds_to_the_definitions_and_selections_of_its_file(sh):
    defaults = """define = { paid = "type = 'p'", order = "FALSE" }\nselect = { level = 1, team = "'shop'" }\n"""
    own = """define = { order = "type = 'o'" }\nselect = { level = 2 }"""
    rules = rule("unpaid", "order not followed by paid", own) + rule("bare", "paid", "select = {}")
    sh.write("r.toml", defaults + rules)
    events = [event(0, "o", id=1), event(1, "p", id=1), event(2, "o", id=2)]
    result = sh("ep-detect --rules r.toml --key id --within 5s --at-end fire", stream(*events))
    assert found(result) == [("bare", 1), ("unpaid", 2)]
    assert [(match.get("level"), match.get("team")) for match in result.events] == [(None, None), (2, "shop")]


def test_what_one_rule_cannot_use_is_seen_by_the_others(sh):
    sh.write("r.toml", rule("big", "login[size > 5]") + rule("any", "login") + rule("dns", "query", 'key = "host"'))
    events = [event(0, "login", user="kim", size="many"), event(1, "query", host="h"), event(2, "query")]
    result = sh("ep-detect --rules r.toml --type type --key user --within 1s --errors bad", stream(*events))
    assert found(result) == [("any", "kim"), ("dns", "h")]
    assert [record["line"] for record in sh.records("bad")] == [2, 4]
    assert "rule big: " in result.stderr


def test_a_stream_is_a_type_only_for_the_rules_that_name_it(sh):
    sh.write("r.toml", rule("pair", "a then b") + rule("named", "a then audit then b") + rule("run", "2 audit"))
    audit = event(1, None)
    audit["_ep"]["stream"] = "audit"
    result = sh("ep-detect --rules r.toml --type type --within 5s", stream(event(0, "a"), audit, event(2, "b")))
    assert found(result) == [("pair", None), ("named", None)]


def test_explain_and_trace_take_a_rule(sh):
    sh.write("shop.toml", SHOP)
    assert sh("ep-detect --rules shop.toml --explain").stdout.count("A match is") == 2
    explained = sh("ep-detect --rules shop.toml --explain --rule quick").stdout
    assert explained.startswith("rule quick: order followed by paid\n") and "unpaid" not in explained
    traced = sh("ep-detect --rules shop.toml --trace 2 --rule unpaid", ORDERS)
    assert "cancelled the match" in traced.stderr and "completed" not in traced.stderr
    assert len(traced.events) == 3
    assert "--rule NAME" in sh("ep-detect --rules shop.toml --trace 2", status=2).stderr
    assert "did you mean quick?" in sh("ep-detect --rules shop.toml --rule quik", status=2).stderr


def test_a_file_may_be_added_between_a_checkpoint_and_its_resumption(sh):
    sh.write("shop", [{"type": "order", "id": n, "t": EPOCH + n} for n in range(10_000)])
    sh.write("b.toml", rule("old", "order not followed by paid"))
    source = "ep-source shop --time t --checkpoint-every 20ms"
    rest = "ep-detect --rules *.toml --type type --key id --within 10s --at-end fire | ep-sink -o out"
    running = sh.start(f"trap : INT; {source} --speed 50 | {rest}", CHECKPOINTED)
    sh.wait_for("out", "\n")
    running.stop(signal.SIGINT)
    sh.write("a.toml", rule("new", "order"))
    sh(f"{source} | {rest}", env=CHECKPOINTED)
    keys = {name: [m["contextKey"] for m in sh.records("out") if m["rule"] == name] for name in ("old", "new")}
    assert keys["old"] == list(range(10_000))
    assert 0 < keys["new"][0] and keys["new"] == list(range(keys["new"][0], 10_000))


def test_only_a_likely_misspelling_is_pointed_out(sh):
    sh.write("r.toml", rule("typo", "ordr") + rule("rare", "meteor"))
    stderr = sh("ep-detect --rules r.toml --type type --within 1s", ORDERS).stderr
    assert stderr == "ep-detect: warning: the type ordr never occurred; did you mean order?\n"


@pytest.mark.parametrize("name, is_slip", [("Order", True), ("odrer", True), ("orders", True), ("order2", False),
                                           ("reorder", False)])
def test_a_slip_is_pointed_out_although_another_rule_has_the_type(sh, name, is_slip):
    sh.write("r.toml", rule("doubtful", name) + rule("right", "order"))
    stderr = sh("ep-detect --rules r.toml --type type --within 1s", ORDERS).stderr
    assert stderr == is_slip * f"ep-detect: warning: the type {name} never occurred; did you mean order?\n"


@pytest.mark.parametrize(
    "text, message",
    [
        (rule("x", "a folowed by b"), "r.toml, line 3: rule x: pattern:1:3: expected"),
        (rule("x y", "a", 'key = "UPER(id)"'), 'r.toml, line 4: rule "x y": --key:1:1: unknown function'),
        (rule("x", "a", 'select = { n = "b.v" }'), "r.toml, line 4: rule x: --select:1:1:"),
        (rule("x", "a", 'select = { rule = "a.v" }'), "already has a property called rule"),
        (rule("x", "a", 'witin = "1s"'), "line 4: rule x: a rule has no option witin; did you mean within?"),
        (rule("x", "a", "within = 10"), "line 4: rule x: --within: needs text in quotes"),
        (rule("x", "a", 'after_match = "all"'), "line 4: rule x: --after-match: must be skip or every"),
        (rule("x", "a") + rule("x", "b"), "line 5: rule x: the rule at r.toml, line 1 has the same name"),
        ('[[rule]]\npattern = "a"', "r.toml, line 1: a rule needs a name"),
        ('[[rule]]\nname = "x"', "line 1: rule x: a rule needs a pattern"),
        ('[rule]\nname = "x"', "line 1: begin each rule with [[rule]]"),
        ('[[rules]]\nname = "x"', "begin each rule with [[rule]]"),
        ("[[rule]]\nname = x", "r.toml, line 2: not valid TOML"),
        ("", "there is no rule"),
    ],
)
def test_a_mistake_names_the_file_the_line_and_the_rule(sh, text, message):
    sh.write("r.toml", text)
    assert message in sh("ep-detect --rules r.toml --type type --within 1s", status=2).stderr


@pytest.mark.parametrize("arguments", ["'a -> b' 'c not followed by d'", "r.toml", "--rules r.toml 'a -> b'"])
def test_several_patterns_lead_to_rule_files(sh, arguments):
    sh.write("r.toml", SHOP)
    assert "--rules" in sh(f"ep-detect {arguments} --type type --within 1s", status=2).stderr
