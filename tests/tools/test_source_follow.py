"""ep-source --follow through rotation, and directories as inputs."""

import bz2
import gzip
import lzma
import signal
import time

import pytest
from checkpoints import newest_complete, wait_for_checkpoint
from conftest import CHECKPOINTED, wait_until
from records import kind, to_lines

# `add FILE A B` appends the events A to B. The rotations are those of logrotate.
HELPERS = """
add() { seq $2 $3 | sed 's/.*/{"n":&}/' >> $1; }
shift_old() { for i in 3 2 1; do for z in '' .gz; do [ ! -e log.$i$z ] || mv log.$i$z log.$((i + 1))$z; done; done; }
rename() { shift_old; mv log log.1; : > log; }
nocreate() { shift_old; mv log log.1; }
copytruncate() { shift_old; cp log log.1; : > log; }
compress() { rename; gzip log.1; }
copy_and_compress() { copytruncate; gzip log.1; }
delaycompress() { rename; [ ! -e log.2 ] || { gzip < log.2 > log.2.gz; rm log.2; }; }
dateext() { mv log log-2026010$(ls | grep -c log); : > log; }
"""
ROTATIONS = ["rename", "nocreate", "copytruncate", "compress", "copy_and_compress", "delaycompress", "dateext"]
FOLLOW = "trap : TERM; ep-source {} --follow | ep-sink"


@pytest.fixture
def run(sh):
    return lambda commands: sh(HELPERS + commands)


def expect(pipeline, first, last):
    assert [pipeline.read()["n"] for _ in range(first, last + 1)] == list(range(first, last + 1))


def expect_nothing_more(pipeline, run, path="log"):
    run(f"add {path} 0 0")
    assert pipeline.read()["n"] == 0
    result = pipeline.stop(signal.SIGTERM)
    assert result.records == []
    return result


def test_a_record_may_be_completed_in_the_old_file_and_truncation_starts_anew(sh, run):
    sh.write("log", '{"n":1}\n{"n"')
    pipeline = sh.start(FOLLOW.format("log"))
    expect(pipeline, 1, 1)
    run("mv log log.1; echo :2} >> log.1; add log 3 3")
    expect(pipeline, 2, 3)
    run(": > log; add log 4 5")
    expect(pipeline, 4, 5)


def test_a_writer_may_keep_the_old_file_open(sh, run):
    run("add log 1 1")
    pipeline = sh.start(FOLLOW.format("log"), env=CHECKPOINTED)
    expect(pipeline, 1, 1)
    run("rename; add log 2 2")
    expect(pipeline, 2, 2)
    run("add log.1 3 3")
    expect(pipeline, 3, 3)
    pipeline.stop(signal.SIGTERM)
    run("add log.1 4 4")
    expect(sh.start(FOLLOW.format("log"), env=CHECKPOINTED), 4, 4)


@pytest.mark.parametrize("inputs", ["log", "."])
@pytest.mark.parametrize("rotate", ROTATIONS)
def test_two_rotations_while_the_source_is_behind(sh, run, rotate, inputs):
    run(f"add log -5 -1; {rotate}; add log 1 2000")
    source = sh.start(f"exec ep-source {inputs} --follow")
    seen = [source.next("event")["n"] for _ in range(2000 if inputs == "log" else 2005)]
    source.signal(signal.SIGSTOP)
    run(f"add log 2001 2005; {rotate}; add log 2006 2010; {rotate}; add log 2011 2015")
    source.signal(signal.SIGCONT)
    seen += [source.next("event")["n"] for _ in range(15)]
    if inputs == ".":
        time.sleep(1.2)  # A compressed file that is new to the directory must not be read a second time.
    assert source.stop(signal.SIGTERM).events == []
    assert seen == list(range(1, 2016)) if inputs == "log" else sorted(seen)[5:] == list(range(1, 2016))


@pytest.mark.parametrize("rotate", ROTATIONS)
def test_rotations_while_the_pipeline_is_down(sh, run, rotate):
    run(f"add log -5 -1; {rotate}; add log 1 10")
    pipeline = sh.start(FOLLOW.format("log"), env=CHECKPOINTED)
    expect(pipeline, 1, 10)
    pipeline.stop(signal.SIGTERM)
    run(f"add log 11 15; {rotate}; add log 16 20; {rotate}")
    pipeline = sh.start(FOLLOW.format("log"), env=CHECKPOINTED)
    expect(pipeline, 11, 20)
    expect_nothing_more(pipeline, run)


@pytest.mark.parametrize("inputs", ["log", "."])
def test_a_copy_that_is_seen_before_the_truncation_is_not_read_twice(sh, run, inputs):
    run("add log.1 -1 -1; : > log")
    source = sh.start(f"exec ep-source {inputs} --follow --idle 0")
    source.next("idle")
    source.signal(signal.SIGSTOP)
    run("add log 1 5; shift_old; cp log log.1")
    source.signal(signal.SIGCONT)
    seen = [source.next("event")["n"] for _ in range(5)]
    run(": > log; add log 6 6")
    assert [*seen, source.next("event")["n"]] == list(range(1, 7))


def test_copytruncate_in_the_middle_of_a_backlog(sh, run):
    run("add log 1 400000")
    source = sh.start("exec ep-source log --follow")
    source.next("event")
    run("copytruncate; add log 400001 400010")
    lines = source.pending
    while b"400010" not in lines[-1000:]:
        lines += source.popen.stdout.read(1 << 20)
    assert lines.decode().split() == [f'{{"n":{n}}}' for n in range(2, 400011)]


@pytest.mark.parametrize(
    ("damage", "named", "left"),
    [("add log 11 15; rm log; add log 16 20", "log has changed", range(16, 21)),
     ("rename; add log 11 15; rename; rm log.1; add log 16 20", "log.1", range(16, 21))],
    ids=["the file", "one in between"])
def test_events_that_are_gone_fail_the_run_unless_they_are_skipped(sh, run, damage, named, left):
    run("add log 1 10")
    pipeline = sh.start(FOLLOW.format("log"), env=CHECKPOINTED)
    expect(pipeline, 1, 10)
    pipeline.stop(signal.SIGTERM)
    run(damage)
    result = sh(FOLLOW.format("log"), env=CHECKPOINTED, status=1)
    assert named in result.stderr and "--skip-missing" in result.stderr and result.records == []
    pipeline = sh.start(FOLLOW.format("log --skip-missing"), env=CHECKPOINTED)
    expect(pipeline, left[0], left[-1])
    assert named in expect_nothing_more(pipeline, run).stderr


def test_truncation_of_unread_events_fails_the_run(sh, run):
    run("add log 1 400000")
    source = sh.start("exec ep-source log --follow")
    source.next("event")
    run(": > log")
    result = source.finish()
    assert result.status == 1 and "log was truncated" in result.stderr and b'"end"' not in result.raw


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress, bz2.compress], ids=["gzip", "xz", "bzip2"])
def test_a_compressed_log_may_grow_in_pieces(sh, pack):
    first, second = (pack(to_lines({"n": n} for n in range(start, start + 500)).encode()) for start in (1, 501))
    sh.write("log", first)
    pipeline = sh.start(FOLLOW.format("log"))
    expect(pipeline, 1, 500)
    with (sh.folder / "log").open("ab", buffering=0) as log:
        log.write(second[:len(second) // 2])
        time.sleep(0.2)
        log.write(second[len(second) // 2:])
    expect(pipeline, 501, 1000)
    assert "ep-source" not in pipeline.stop(signal.SIGTERM).stderr


def test_a_table_keeps_its_header_from_the_end_and_gets_a_new_one_by_rotation(sh, run):
    sh.write("log", "n,note\n1,old\n2,old\n")
    source = sh.start("exec ep-source log --follow --from end --idle 0")
    source.next("idle")
    run("echo 3,new >> log; rename; printf 'note,n\\nnewer,4\\nnewer,5\\n' > log")
    assert [source.next("event")["n"] for _ in range(3)] == [3, 4, 5]


@pytest.mark.parametrize("inputs", ["log", "."])
@pytest.mark.parametrize("rotate", ["rename", "copytruncate", "compress"])
def test_a_table_that_goes_on_without_a_header_keeps_its_columns(sh, run, rotate, inputs):
    rows = [{"n": 0, "note": "a"}, {"n": 1, "note": "b"}, {"n": 2, "note": "c"}]
    sh.write("log", "n,note\n0,a\n")
    source = sh.start(f"exec ep-source {inputs} --follow")
    seen = [source.next("event")]
    for row in rows[1:]:
        run(f"{rotate}; echo {row['n']},{row['note']} >> log")
        seen.append(source.next("event"))
    assert seen == rows


def test_also_when_the_file_with_the_header_has_gone_before_a_restart(sh, run):
    sh.write("log", "n,note\n1,a\n")
    command = FOLLOW.format("log --checkpoint-every 20ms")
    for change in "compress", "rm log.1.gz; echo 2,b >> log":
        pipeline = sh.start(command, env=CHECKPOINTED)
        wait_for_checkpoint(sh)
        pipeline.stop(signal.SIGTERM)
        run(change)
    expect(sh.start(command, env=CHECKPOINTED), 2, 2)


@pytest.mark.parametrize("lines, expected", [
    (["ID,State,Amount", "1,b,2"], {"ID": 1, "State": "b", "Amount": 2}),
    (["Started,2026-01-02 10:00", "name,state,ms", "b,c,2"], {"name": "b", "state": "c", "ms": 2}),
    (["bob,timeout,"], {"name": "bob", "state": "timeout", "ms": None})])
def test_the_first_line_after_a_rotation_tells_a_header_from_a_row(sh, run, lines, expected):
    sh.write("log", "name,state,ms\nann,ok,1\n")
    source = sh.start("exec ep-source log --follow")
    source.next("event")
    run("rename" + "".join(f"; echo '{line}' >> log; sleep 0.2" for line in lines))
    assert source.next("event") == expected


def test_lines_of_no_known_format_are_not_held_back_in_silence(sh):
    sh.write("log", "order,1,5\norder,2,6\n" * 3)
    assert "--columns" in sh("ep-source log --follow", status=1).stderr
    sh.write("log", "some words\nmore words\n")
    sh.start("exec ep-source log --follow 2> errors")
    sh.wait_for("errors", "--describe")


@pytest.mark.parametrize("before, meanwhile", [
    ("add a-2026-12-28.log 1 1; ln -s a-2026-12-28.log log",
     "add a-2026-12-29.log 2 2; add a-2026-12-30.log 3 3; ln -sfn a-2026-12-30.log log"),
    ("add 2026-12-28.log 1 1; ln -s 2026-12-28.log log",
     "add 2026-12-29.log 2 2; add 2026-12-30.log 3 3; ln -sfn 2026-12-30.log log; gzip 2026-12-2?.log"),
    ("mkdir -p '[x]'/2026/12/31; add '[x]'/2026/12/31/a 1 1; ln -s '[x]'/2026/12/31/a log",
     "cd '[x]'; mkdir -p 2027/01/0{1,2}; add 2027/01/01/a 2 2; add 2027/01/01/a.err 9 9; add 2027/01/02/a 3 3;"
     "ln -sfn '[x]'/2027/01/02/a ../log"),
    ("add a-2026-12-28.9.log 1 1; ln -s a-2026-12-28.9.log log",
     "add a-2026-12-28.10.log 2 2; add a-2026-12-29.0.log 3 3; ln -sfn a-2026-12-29.0.log log"),
    ("mkdir n-2001 n-2002; add n-2001/a 1 1; ln -s n-2001/a log", "add n-2002/a 9 9; add n-2001/a 2 3"),
    ("add log 1 1", "add log 2 2; tail -1 log > log.1; add log 3 3"),
    ("add w-100001.log 1 1; ln -s w-100001.log log",
     "add log 2 2; add w-100002.log 9 9; mv w-100001.log w-100001.log.1; add w-100001.log 3 3"),
    ("add log.7 -1 -1; add log 1 1", "mv log log.8; add log.9 2 2; add log 3 3"),
    ("add log 1 1; printf '%5000s\\n' '' >> log",
     "add log 2 2; gzip < log > 2026-12-31-1.gz; add new 3 3; mv new log")],
    ids=["link", "link to a bare date", "link into a folder for each date",
         "link to a date and an index", "link into a numbered folder", "an excerpt beside a short log",
         "link beside another process", "numbers that rise", "another name"])
def test_other_ways_to_rotate(sh, run, before, meanwhile):
    run(before)
    pipeline = sh.start(FOLLOW.format("log"), env=CHECKPOINTED)
    expect(pipeline, 1, 1)
    pipeline.stop(signal.SIGTERM)
    run(meanwhile)
    pipeline = sh.start(FOLLOW.format("log"), env=CHECKPOINTED)
    expect(pipeline, 2, 3)
    expect_nothing_more(pipeline, run)


def test_a_wildcard_that_has_changed_is_explained(sh, run):
    run("add log 1 1")
    pipeline = sh.start(FOLLOW.format("log*"), env=CHECKPOINTED)
    expect(pipeline, 1, 1)
    pipeline.stop(signal.SIGTERM)
    run("rename; add log 2 2")
    assert "wildcard" in sh(FOLLOW.format("log*"), env=CHECKPOINTED, status=1).stderr
    expect(sh.start(FOLLOW.format("log"), env=CHECKPOINTED), 2, 2)


def test_a_file_that_is_in_a_directory_twice_is_read_once(sh, run):
    run("mkdir d; add d/b 1 1; ln -s b d/a; ln d/b d/c; gzip -k -f d/b; bzip2 -k -f d/b")
    run("add d/e 3 3; gzip d/e; add d/e 2 2")
    run("add outside 4 4; ln -s ../outside d/f")
    assert sh("ep-source d").events == [{"n": n} for n in (1, 2, 3, 4)]
    run("mkdir sampled; add sampled/a 1 2000; touch -d yesterday sampled/a; gzip sampled/a; add sampled/a 1 1000")
    assert len(sh("ep-source sampled").events) == 3000


def test_from_end(sh, run):
    sh.write("log", '{"n":1}\n{"n"')
    source = sh.start("exec ep-source log --follow --from end", env=CHECKPOINTED)
    source.next("checkpoint")
    run("echo :2} >> log")
    assert source.next("event")["n"] == 2
    assert "--follow" in sh("ep-source log --from end", status=2).stderr


def test_a_directory_stands_for_the_files_below_it(sh, run):
    run("mkdir -p d/sub d/.git empty; add d/2 1 1; add d/10 2 2; add d/sub/a 3 3; gzip d/sub/a; add d/.git/x 9 9")
    assert sh("ep-source d").events == [{"n": n} for n in (1, 2, 3)]
    assert "no file in empty" in sh("ep-source empty", status=1).stderr
    sh("ep-source d | ep-sink", env=CHECKPOINTED)
    run("mv d/2 d/3")
    assert "changed" in sh("ep-source d | ep-sink", env=CHECKPOINTED, status=1).stderr


def test_a_followed_directory_gains_and_loses_files(sh, run):
    run("mkdir d; add d/app-20260101.log 1 2")
    pipeline = sh.start(FOLLOW.format("d"), env=CHECKPOINTED)
    expect(pipeline, 1, 2)
    run("add d/app-20260102.log 3 4")
    expect(pipeline, 3, 4)
    pipeline.stop(signal.SIGTERM)
    run("rm d/app-20260101.log; add d/app-20260102.log 5 5; gzip d/app-20260102.log")
    run("add d/app-20260103.log 6 6")
    pipeline = sh.start(FOLLOW.format("d"), env=CHECKPOINTED)
    assert sorted(pipeline.read()["n"] for _ in range(2)) == [5, 6]
    expect_nothing_more(pipeline, run, "d/app-20260103.log")


@pytest.mark.parametrize("rotate", ["copytruncate", "copy_and_compress", "compress"])
def test_a_table_that_held_only_its_header_is_not_taken_for_its_successor(sh, run, rotate):
    sh.write("log", "n,x\n")
    line = FOLLOW.format("log --format csv")
    pipeline = sh.start(line, env=CHECKPOINTED)
    wait_until(lambda: newest_complete(sh) > 0)
    pipeline.stop(signal.SIGTERM)
    run(f"echo 1,a >> log; {rotate}; printf 'n,x\\n2,b\\n' >> log")
    pipeline = sh.start(line, env=CHECKPOINTED)
    expect(pipeline, 1, 2)
    run("echo 3,c >> log")
    expect(pipeline, 3, 3)


@pytest.mark.parametrize("meanwhile, is_lost", [("mv log old/log", True), ("rename", False), ("compress", False)])
def test_a_log_that_was_empty_at_the_checkpoint(sh, run, meanwhile, is_lost):
    run("mkdir old; : > log")
    pipeline = sh.start(FOLLOW.format("log"), env=CHECKPOINTED)
    wait_until(lambda: newest_complete(sh) > 0)
    pipeline.stop(signal.SIGTERM)
    run(f"add log 1 1; {meanwhile}; add log 2 2")
    if is_lost:
        assert "--skip-missing" in sh(FOLLOW.format("log"), env=CHECKPOINTED, status=1).stderr
    else:
        expect(sh.start(FOLLOW.format("log"), env=CHECKPOINTED), 1, 2)


@pytest.mark.parametrize("inputs, count", [("log", 600), (".", 600), ("log --time n", 2)])
def test_a_log_that_is_replaced_by_a_longer_copy_is_not_read_again(sh, run, inputs, count):
    run(f"add log 1 {count}")
    pipeline = sh.start(FOLLOW.format(inputs))
    expect(pipeline, 1, count)
    for n in count + 1, count + 2:
        run(f"cp log .new; add .new {n} {n}; mv .new log")
        expect(pipeline, n, n)


def test_a_copy_that_is_compressed_slowly_is_not_read_again(sh, run):
    run("add log 1 2000")
    pipeline = sh.start(FOLLOW.format("."))
    expect(pipeline, 1, 2000)
    run("rename; gzip < log.1 > .z; { head -c 200 .z; sleep 2; tail -c +201 .z; } > log.1.gz; rm log.1; sleep 1")
    expect_nothing_more(pipeline, run)


@pytest.mark.parametrize("source", ["ep-source log --follow", "tail -f log | ep-source"])
def test_a_line_that_is_half_written_is_not_silence(sh, source):
    sh.write("log", '{"n":1}\n{"n"')
    pipeline = sh.start(f"{source} --time n --lateness 0 --idle 100ms")
    pipeline.next("event")
    assert "idle" not in map(kind, pipeline.read_for(1))
    sh("echo :2} >> log")
    assert pipeline.next("event")["n"] == 2
    pipeline.next("idle")


def test_an_output_that_is_truncated_goes_on_at_its_start(sh, run):
    run("add log 1 1")
    sh.start("ep-source log --follow | ep-sink -o out")
    sh.wait_for("out", "1")
    run(": > out; add log 2 2")
    sh.wait_for("out", "2")
    assert sh.read("out") == b'{"n":2}\n'


def test_a_longer_copy_may_come_under_a_rotated_name(sh, run):
    run("add log 1 600")
    pipeline = sh.start(FOLLOW.format("log"))
    expect(pipeline, 1, 600)
    run("cp log .old; add .old 602 602; add .new 601 601; mv .new log; sleep 0.2; mv .old log.1")
    expect(pipeline, 601, 602)


@pytest.mark.parametrize("flags", ["", "--follow"])
@pytest.mark.parametrize("first, second, inputs", [("app.log.1", "app.log", "logs"),
                                                   ("orders", "mail", "logs/orders logs/mail")])
def test_events_of_one_second_keep_their_order_across_files(sh, flags, first, second, inputs):
    sh("mkdir logs")
    times = [1767258000 + min(n, 1000) for n in range(2000)]
    sh.write(f"logs/{first}", [{"t": t, "n": n} for n, t in enumerate(times)])
    sh.write(f"logs/{second}", [{"t": times[-1] + n, "n": len(times) + n} for n in range(2)])
    expect(sh.start(f"ep-source {inputs} --time t {flags} | ep-sink"), 0, len(times) + 1)


def test_a_log_that_is_edited_is_said_to_be_read_anew(sh, run):
    run("add log 1 3")
    pipeline = sh.start(FOLLOW.format("log"))
    expect(pipeline, 1, 3)
    run("sed -i 1d log")
    expect(pipeline, 2, 3)
    assert "log was replaced" in expect_nothing_more(pipeline, run).stderr
