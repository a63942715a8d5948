"""ep-enrich with SQLite, and with a real PostgreSQL server."""

import shlex
import sqlite3
from contextlib import closing

import pytest
from conftest import BIN, wait_until
from lookup_servers import Postgres

ODD = ["x' OR '1'='1", "'; DROP TABLE p; --", "a\nb", "$1", "\\", "é%"]
ROWS = [(1, "Kettle"), (2, "Toaster"), *enumerate(ODD[1:], 10), (2**53 + 1, "Large")]
SCHEMA = "CREATE TABLE p (id BIGINT, name TEXT); INSERT INTO p VALUES " + ", ".join(
    "({}, '{}')".format(id, name.replace("'", "''")) for id, name in ROWS)
BY_ID = "SELECT name FROM p WHERE id = $1"
PASSWORD = "s3cr3t-Passw0rd"


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        server.sql(f"{SCHEMA}; CREATE SEQUENCE s; CREATE ROLE ada LOGIN PASSWORD '{PASSWORD}' CONNECTION LIMIT 3; "
                   "GRANT SELECT ON p TO ada")
        yield server


def make_sqlite(path, script=SCHEMA):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return f"sqlite:{path}"


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, sh):
    return make_sqlite(sh.folder / "p.db") if request.param == "sqlite" else request.getfixturevalue("postgres").url


def enrich(url, query, flags="--param v"):
    return f"ep-enrich p --database {shlex.quote(url)} --query {shlex.quote(query)} {flags}"


def values(*items):
    return [{"v": item} for item in items]


def column(result, name="name"):
    return [event["p"] and event["p"][name] for event in result.events]


def test_a_number_is_found_however_it_is_written(sh, database):
    result = sh(enrich(database, BY_ID + " ;\n"), values(1, "2", 1.0, 3, None, 2**53, 2**53 + 1))
    assert column(result) == ["Kettle", "Toaster", "Kettle", None, None, None, "Large"]


def test_a_value_stays_a_value(sh, database):
    result = sh(enrich(database, "SELECT id FROM p WHERE name = $1 -- by name"), values(*ODD))
    assert column(result, "id") == [None, 10, 11, 12, 13, 14]


def test_parameters_go_by_their_numbers_and_the_first_row_counts(sh, database):
    query = "SELECT name FROM p WHERE id <= $2 AND id >= $1 AND id <= $2 ORDER BY id DESC"
    assert column(sh(enrich(database, query, "--param v --param 'v + 5'"), values(0))) == ["Toaster"]


@pytest.mark.parametrize("query, message", [
    ("SELECT nmae FROM p WHERE id = $1", "nmae"),
    ("SELECT name FROM p WHERE name = '$1'", "--query has 0 parameters, but --param is given 1 time"),
    ("DELETE FROM p WHERE id = $1 RETURNING name", "one SELECT"),
    (BY_ID + "; DELETE FROM p", "--query"),
    ("", "--query"),
])
def test_a_wrong_query_is_refused_before_any_input(sh, database, query, message):
    assert message in sh(enrich(database, query), status=2).stderr


def test_a_huge_row_fails_the_run(sh, database):
    result = sh(enrich(database, BY_ID, "--param v --max-answer 17"), values(1, 2), status=1)
    assert column(result) == ["Kettle"] and "longer than 17 B" in result.stderr


def test_a_query_that_never_ends_fails_the_run(sh, database):
    query = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT n FROM r WHERE n = $1"
    result = sh(enrich(database, query, "--param v --timeout 1s --retry-for 0"), values(2), status=1)
    assert "gave up" in result.stderr and result.events == []


def test_sqlite_types_and_files(sh):
    url = make_sqlite(sh.folder / "p.db")
    query = "SELECT $1 given, 1.5 r, NULL n, x'00ff' b, CAST(x'61ff' AS TEXT) t"
    assert sh(enrich(url, query), values("a\0b")).events[0]["p"] == {
        "given": "a\0b", "r": 1.5, "n": None, "b": "AP8=", "t": "a\ufffd"}
    assert "absent.db" in sh(enrich("sqlite:absent.db", BY_ID), status=2).stderr
    assert not (sh.folder / "absent.db").exists()
    sh.write("text.db", "not a database\n" * 20)
    assert "--database: text.db" in sh(enrich("sqlite:text.db", BY_ID), status=2).stderr


def test_sqlite_waits_for_a_writer_and_follows_a_new_file(sh):
    process = sh.start(enrich(make_sqlite(sh.folder / "p.db"), BY_ID, "--param v --cache 0 2> log"))
    process.send({"v": 1})
    assert process.read()["p"] == {"name": "Kettle"}
    with closing(sqlite3.connect(sh.folder / "p.db")) as writer:
        writer.executescript("BEGIN EXCLUSIVE; UPDATE p SET name = 'Oven'")
        process.send({"v": 1})
        sh.wait_for("log", "locked")
        writer.commit()
    assert process.read()["p"] == {"name": "Oven"}
    make_sqlite(sh.folder / "new.db", f"{SCHEMA}; UPDATE p SET name = 'Grill'")
    (sh.folder / "new.db").rename(sh.folder / "p.db")
    assert column(process.finish(b'{"v":1}\n')) == ["Grill"]


@pytest.mark.parametrize("swap", ["ln -sfn new.db p.db", "cp new.db p.db"])
def test_sqlite_follows_a_link_or_a_copy(sh, swap):
    make_sqlite(sh.folder / "old.db")
    make_sqlite(sh.folder / "new.db", SCHEMA.replace("Toaster", "Blender"))
    sh("touch -d yesterday old.db; ln -s old.db p.db")
    process = sh.start(enrich("sqlite:p.db", BY_ID))
    process.send({"v": 1})
    assert process.read()["p"] == {"name": "Kettle"}
    sh(swap)
    assert column(process.finish(b'{"v":2}\n')) == ["Blender"]


def test_sqlite_in_wal_mode_is_left_alone_between_look_ups(sh):
    """An open connection would keep the writer's log, which would then be laid over the new file."""
    make_sqlite(sh.folder / "p.db", "PRAGMA journal_mode = wal;" + SCHEMA)
    make_sqlite(sh.folder / "new.db", "PRAGMA journal_mode = wal;" + SCHEMA.replace("Toaster", "Blender"))
    process = sh.start(enrich("sqlite:p.db", BY_ID))
    process.send({"v": 1})
    assert process.read()["p"] == {"name": "Kettle"}

    def leaves_no_log():
        make_sqlite(sh.folder / "p.db", "UPDATE p SET name = name || '!'")
        return not (sh.folder / "p.db-wal").exists()

    wait_until(leaves_no_log)
    sh("mv new.db p.db")
    assert column(process.finish(b'{"v":2}\n')) == ["Blender"]


def test_bytes_match_a_binary_column(sh, database):
    blob = "x'00ff'" if database.startswith("sqlite") else r"'\x00ff'::bytea"
    result = sh(enrich(database, f"SELECT 'hit' AS name WHERE {blob} = $1", "--param 'UNHEX(v)'"), values("00ff", "ff"))
    assert column(result) == ["hit", None]


def test_a_value_that_a_function_cannot_read_rejects_its_event(sh, database):
    call = "json($1)" if database.startswith("sqlite") else "to_tsquery($1)"
    assert len(sh(enrich(database, f"SELECT {call} AS name"), values("a b", "1"), status=3).events) == 1


@pytest.mark.parametrize("old, new, value", [("int", "bigint", 3000000000), ("real", "numeric", 19.99)])
def test_postgres_follows_a_column_that_is_altered(sh, postgres, old, new, value):
    postgres.sql(f"CREATE TABLE was_{old} AS SELECT 1::{old} AS id")
    process = sh.start(enrich(postgres.url, f"SELECT id FROM was_{old} WHERE id = $1", "--param v --concurrency 1"))
    process.send({"v": 1})
    assert process.read()["p"] == {"id": 1}
    postgres.sql(f"ALTER TABLE was_{old} ALTER id TYPE {new}; INSERT INTO was_{old} VALUES ({value})")
    assert column(process.finish(sh.encode(values(value))), "id") == [value]


def test_postgres_types(sh, postgres):
    query = ("SELECT NOT $1::bool b, 12345678901234567890.10 d, ARRAY[1, 2] a, E'{\\n\"k\": 1}'::json j, NULL n, "
             "'2026-03-01 09:00+01'::timestamptz t, 'NaN'::float8 f")
    assert sh(enrich(postgres.url, query), values(True), env={"PGTZ": "Asia/Tokyo"}).stdout == (
        '{"v":true,"p":{"b":false,"d":12345678901234567890.10,"a":[1,2],"j":{"k":1},"n":null,'
        '"t":"2026-03-01T08:00:00+00:00","f":"NaN"}}\n')


def test_postgres_rejects_a_value_that_does_not_fit(sh, postgres):
    result = sh(enrich(postgres.url, BY_ID), values("x", "1\0", 2), status=3)
    assert column(result) == ["Toaster"] and "invalid input syntax" in result.stderr and "NUL" in result.stderr


def test_the_postgres_session_is_read_only(sh, postgres):
    assert "read-only" in sh(enrich(postgres.url, "SELECT nextval('s') + $1"), values(1), status=1).stderr
    assert postgres.sql("SELECT is_called FROM s") == "f"


def test_a_password_is_used_and_never_shown(sh, postgres):
    assert column(sh(enrich(postgres.url_for("ada"), BY_ID), values(1), env={"PGPASSWORD": PASSWORD})) == ["Kettle"]
    for login, status in [(f"ada:x{PASSWORD}", 1), (f"ada:x@{PASSWORD}", 2), (f"ada:{PASSWORD}/x", 2),
                          (f"ada:{PASSWORD}%", 2)]:
        stderr = sh(enrich(postgres.url_for(login), BY_ID), status=status).stderr
        assert PASSWORD not in stderr and "trying again" not in stderr


def test_a_server_with_few_connections_to_spare_is_enough(sh, postgres):
    query = "SELECT $1::int n FROM pg_sleep(0.005)"
    result = sh(enrich(postgres.url_for(f"ada:{PASSWORD}"), query), values(*range(200)))
    assert column(result, "n") == list(range(200))


def test_a_restart_in_the_middle_loses_nothing(sh, postgres):
    sh.write("in", values(*range(400)))
    postgres.sql("CREATE TABLE gate AS SELECT true AS shut")
    query = "SELECT $1::int n FROM gate, pg_sleep(CASE WHEN shut AND $1 = 200 THEN 3600 ELSE 0 END)"
    process = sh.start(enrich(postgres.url, query, "--param v --concurrency 3 --timeout 1h --retry-for 1h in 2> log"))
    wait_until(lambda: postgres.sql("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
    postgres.sql("UPDATE gate SET shut = false")
    postgres.stop()
    sh.wait_for("log", "trying again")
    postgres.start()
    result = process.finish()
    assert result.status == 0 and column(result, "n") == list(range(400))


def test_a_postgres_that_is_down_or_hangs_fails_the_run(sh, refusing_address, silent_address):
    for address, cause in [(refusing_address, "refused"), (silent_address, "no answer in 200ms")]:
        command = enrich(f"postgres://ada:{PASSWORD}@{address}/db", BY_ID, "--param v --timeout 200ms --retry-for 1s")
        result = sh(command, values(1), status=1)
        assert cause in result.stderr and PASSWORD not in result.stderr and result.events == []


@pytest.mark.parametrize("tool", ["ep-source", "ep-transform", "ep-sink"])
def test_other_tools_do_not_load_the_databases(sh, tool):
    libraries = sh(f"ldd {BIN / tool}").stdout
    assert "libc.so" in libraries and "libpq" not in libraries and "libsqlite" not in libraries


def test_a_misspelt_column_in_double_quotes_is_no_string(sh, database):
    assert "nmae" in sh(enrich(database, 'SELECT "nmae" FROM p WHERE id = $1'), values(1), status=2).stderr


def test_a_view_of_sqlite_may_have_a_string_in_double_quotes(sh):
    url = make_sqlite(sh.folder / "p.db", SCHEMA + '; CREATE VIEW v AS SELECT * FROM p WHERE name = "Kettle"')
    assert column(sh(enrich(url, 'SELECT "name" FROM v WHERE id = $1'), values(1, 2))) == ["Kettle", None]
