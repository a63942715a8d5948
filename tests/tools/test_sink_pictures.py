"""ep-sink --format chart, on a terminal, and --format html, in Chromium."""

import fcntl
import os
import pty
import shutil
import signal
import struct
import subprocess
import termios

import pytest
from conftest import CHECKPOINTED, ENV, wait_until
from records import END, EPOCH, LIVE, event, stamp, stream

OVERDUE = "ep-detect 'order not followed by shipment' --type type --key id --within 10s"
# The one in PATH is a script, which would leave the browser running when the driver stops it.
CHROMIUM = "/usr/lib/chromium/chromium-headless-shell"
RED = [214, 72, 79]


def window(start, **properties):
    return {**properties, "windowStart": stamp(start), "windowEnd": stamp(start + 60)}


def test_a_chart_is_as_wide_as_the_terminal(sh):
    sh.write("in", [{"n": 1}])
    terminal, line = pty.openpty()
    fcntl.ioctl(line, termios.TIOCSWINSZ, struct.pack("4H", 24, 23, 0, 0))
    subprocess.run(["ep-sink", "in", "--format", "chart"], stdout=line, cwd=sh.folder, env=ENV, check=True)
    assert os.read(terminal, 1000).decode().splitlines()[1] == "1  " + "█" * 20
    os.close(terminal)
    os.close(line)


def test_after_a_while_rows_erase_what_a_source_has_left_of_its_progress_line():
    terminal, line = pty.openpty()
    with subprocess.Popen(["ep-sink"], stdin=subprocess.PIPE, stdout=line, stderr=line, bufsize=0, env=ENV) as sink:
        wait_until(lambda: sink.stdin.write(b"{}\n") and b"\x1b[K{}" in os.read(terminal, 1000))
    os.close(terminal)
    os.close(line)


def test_bars_are_drawn_as_they_come(sh):
    run = sh.start("ep-sink --format chart -o out")
    run.send(LIVE, window(0, hits=10))
    sh.wait_for("out", "09:00-09:01")
    run.send(window(60, hits=5, incomplete=True), END)
    assert run.finish().status == 0
    assert sh.read("out").decode().splitlines()[1:] == [
        "2026-01-01 09:00-09:01    10  " + "█" * 50, "2026-01-01 09:01-09:02     5  " + "█" * 25 + " (incomplete)"]


@pytest.mark.parametrize("flags, header", [
    ("", ["window", "(UTC)", "status", "hits", "bytes", "0", "800"]),
    ("--columns status,hits", ["status", "hits", "0", "2"]),
])
def test_the_value_of_a_chart_is_the_last_number_or_the_last_column(sh, flags, header):
    result = sh(f"ep-sink --format chart {flags}", [window(0, status=404, hits=2, bytes=777, rank=1)])
    assert result.stdout.splitlines()[0].split() == header


def test_money_in_quotes_is_the_value_of_a_chart(sh):
    assert sh("ep-sink --format chart", [{"id": 17, "paid": "12.50", "v": "1.1"}]).stdout.split()[2] == "paid"


def test_a_chart_of_events_without_a_number_says_what_to_do(sh):
    assert "count with ep-aggregate" in sh("ep-sink --format chart", [{"a": "b"}], status=3).stderr


def test_a_page_cannot_be_appended_to(sh):
    assert "cannot add to a web page" in sh("ep-sink --format html -o out --append", status=2).stderr


def test_a_page_that_is_resumed_is_the_same(sh):
    sh.write("in", [{"t": EPOCH + n, "n": n} for n in range(3)])
    sh("ep-source in --time t | ep-sink --format html -o whole")
    for _ in range(2):
        sh("ep-source in --time t | ep-sink --format html -o out", env=CHECKPOINTED)
    assert sh.read("out") == sh.read("whole")


class Page:
    """A page in the browser. Every look at it checks that it has logged no error and has requested nothing."""

    def __init__(self, browser, path):
        self.browser = browser
        browser.get_log("browser")
        browser.get(path.as_uri())

    def js(self, script, *arguments):
        value = self.browser.execute_script(script, *arguments)
        assert self.browser.get_log("browser") == []
        assert self.browser.execute_script("return performance.getEntriesByType('resource')") == []
        return value

    def text(self, selector):
        return self.js("return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)", selector)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def pixels_of(self, colour):
        return self.js("""const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            const isOfColour = (_, i) => i % 4 == 0 && arguments[0].every((c, j) => data[i + j] == c);
            return data.filter(isOfColour).length""", colour)

    def pointer(self):
        from selenium.webdriver import ActionChains
        return ActionChains(self.browser, duration=0).move_to_element(self.find("#canvas"))


@pytest.fixture(scope="module")
def browser():
    if not os.path.exists(CHROMIUM):
        pytest.skip("Chromium is not installed")
    from selenium import webdriver
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    # The sandbox needs rights that containers lack. No name resolves, so the browser itself reaches nothing.
    for flag in ("no-sandbox", "disable-gpu", "disable-dev-shm-usage", "window-size=1200,900",
                 "host-resolver-rules=MAP * ~NOTFOUND", "no-proxy-server"):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


@pytest.fixture
def show(sh, browser):
    def run(records, before="cat", flags=""):
        sh(f"{before} | ep-sink --format html -o out.html {flags}", records)
        return Page(browser, sh.folder / "out.html")
    return run


def test_matches_become_a_timeline_with_their_events_and_deadlines(show):
    records = stream(event(0, "order", id="a"), event(1, "order", id="b"), event(2, "shipment", id="b"),
                     event(30, "other", id="c"))
    page = show(records, f"{OVERDUE} --events")
    assert page.text("h1") == ["1 match for 1 key"]
    assert page.text("#legend li") == ["●order", "◆deadline of an absence"] and page.pixels_of(RED) > 20
    page.pointer().move_by_offset(0, 38).click().perform()
    assert page.text("#tooltip div") == [
        "a", "2026-01-01 09:00:00 to 2026-01-01 09:00:10 (10s)", "order, then the deadline passed"]
    assert page.text("#details td")[-3:] == ["+0", "order", '{"type":"order","id":"a"}']


def test_a_sequence_has_no_deadline(show):
    page = show(stream(event(0, "a"), event(5, "b")), "ep-detect 'a -> b' --type type --within 1m --events")
    assert page.text("#legend li") == ["●a", "●b"] and page.pixels_of(RED) == 0


@pytest.mark.parametrize("key", [
    "</script><b>", "<!--<script>", "<img src=x onerror=alert(1)>", "&amp; \u2028 ' \" \\", "__proto__"])
def test_a_key_stays_text(show, key):
    page = show(stream(event(0, "order", id=key, **{key: key}), event(30, "other", id=1)), f"{OVERDUE} --events")
    page.pointer().move_by_offset(0, 38).click().perform()
    assert page.text("#table td")[0] == page.text("#details h2")[0] == page.text("#tooltip div")[0] == key
    assert page.text("b, img") == []

    page = show([window(0, **{key: key, f"{key}!": 1})])
    assert page.text("h1") == [f"{key}! by {key}"] and page.text("#legend li") == [f"●{key}"]
    assert page.text("b, img") == []


def test_so_does_the_name_of_a_column(show):
    assert show([window(0, **{"</script>": 1})], flags="--columns '</script>'").text("h1") == ["</script>"]


def test_long_ids_and_odd_spacing_survive(show):
    page = show('{"contextKey":9007199254740993,\r"x":0.12345678901234567}\n{"contextKey":9007199254740992}\n')
    assert page.text("h1") == ["2 matches for 2 keys"]
    assert page.text("#table td")[:2] == ["9007199254740993", "0.123456789"]


def test_windows_become_a_line_for_each_key_even_if_that_is_a_number(show):
    results = [window(60 * n, status=status, hits=status + n, bytes=1) for n in range(3) for status in (200, 404)]
    page = show(results)
    assert page.text("h1") == ["hits, bytes by status"] and page.text("#legend li") == ["●404", "●200"]
    page.pointer().perform()
    assert page.text("#tooltip div")[1:] == ["●404: 405", "●200: 201"]
    assert show(results, flags="--columns status,bytes").text("h1") == ["bytes by status"]


def test_the_table_rounds_no_number_that_somebody_wrote(show):
    page = show([{"lat": 59.91273, "nearly": 0.99996, "third": 1 / 3}])
    assert page.text("#table td") == ["59.91273", "0.99996", "0.333333333"]


def test_the_last_value_is_drawn_first_since_another_may_be_a_key(show):
    page = show([window(n, store=101 + n, revenue="5.50") for n in range(3)])
    assert page.text("#legend li") == ["●revenue"]


def test_the_least_double_can_be_drawn(show):
    assert show([window(0, v=-1.7976931348623157e308)]).text("#legend li") == ["●v"]


def test_the_filter_finds_the_lines_that_are_left_out(show):
    page = show([window(0, host=f"h{n}", hits=n) for n in range(30)] + [window(0, host="none", hits=None)])
    assert len(page.text("#legend li")) == 10
    assert "Of 30 keys, the 10 with the largest total" in page.text("#omitted")[0]
    assert "hits is not a number: 1 result" in page.text("#omitted")[0]
    page.find("#filter").send_keys("h7")
    assert page.text("#legend li") == ["●h7"] and page.text("#listed") == ["1 of 1 result listed."]


def test_dragging_zooms(show):
    page = show(stream(*(event(n, "a", id=n) for n in range(100))), flags="--columns type")
    before = page.js("return canvas.toDataURL()")
    page.pointer().drag_and_drop_by_offset(None, 100, 0).perform()
    assert page.js("return canvas.toDataURL()") != before
    page.find("#reset").click()
    assert page.js("return canvas.toDataURL()") == before


def test_a_page_without_results_or_times_says_so(show):
    assert show([]).text("h1") == ["No results"]
    page = show([{"n": 7}])
    assert "for lack of an event time: 1 event" in page.text("#notice")[0] and page.text("#table td") == ["7"]


def test_a_page_can_be_opened_while_it_grows(sh, browser):
    run = sh.start("exec ep-sink --format html -o out.html")
    run.send(LIVE, event(0, "first"))
    sh.wait_for("out.html", '"first"')
    page = Page(browser, sh.folder / "out.html")
    assert page.text("h1") == ["1 event"] and "Reload it" in page.text("#notice")[0]
    run.send(END)
    run.stop(signal.SIGINT)
    assert Page(browser, sh.folder / "out.html").text("#notice") == [""]


def test_a_full_page_says_what_it_leaves_out_and_draws_only_what_is_in_sight(sh, browser):
    rows = f"""seq 250007 | sed 's/.*/{{"contextKey":&,"startPatternMatchTime":"{stamp(0)}"}}/'"""
    assert "the page is full at 250000 results" in sh(f"{rows} | ep-sink --format html -o out.html").stderr
    page = Page(browser, sh.folder / "out.html")
    assert page.text("#notice") == [
        "This page is full. It has the first 250,000 matches, and leaves out the 7 after them."]
    assert page.js("return document.querySelectorAll('*').length") < 500
