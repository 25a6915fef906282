import sqlite3
from contextlib import closing

import pytest

from tests.support.files import write
from tests.support.ollama import call

SHOP = """
    CREATE TABLE customer (id INTEGER PRIMARY KEY, name TEXT, photo BLOB);
    CREATE TABLE "order" ("unit price" REAL, "a""b", buyer INT REFERENCES customer(id));
    CREATE VIRTUAL TABLE notes USING fts5(body);
    INSERT INTO customer VALUES (1, 'Zoë', x'00ff00'), (2, NULL, NULL);
    INSERT INTO "order" VALUES (0.1 + 0.2, 'x|y' || char(10), 1);
    INSERT INTO notes VALUES ('prefers tea');
"""
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


def make(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    return path


@pytest.fixture
def shop(project):
    return make(project / "shop #1?.db", SHOP)


@pytest.fixture
def query(agent, ollama, shop):
    def run(sql):
        ollama.will(call("query_database", sql=sql), "Done.")
        return agent("ask", "--json", "--db", shop.name, "Go on.").json["steps"][0]

    return run


def test_the_model_gets_a_compact_schema(query, ollama):
    query("SELECT 1")
    assert (
        "customer(id INTEGER, name TEXT, photo BLOB)\n"
        '"order"("unit price" REAL, "a""b", buyer REFERENCES customer(id))\n'
        "notes(body)\n```"
    ) in ollama.chats[0]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("sql", "result"),
    [
        ("SELECT name, photo FROM customer", "name | photo\nZoë | [blob of 3 bytes]\nNULL | NULL"),
        ('SELECT * FROM "order";', 'unit price | a"b | buyer\n0.3 | x\\|y\\n | 1'),
        ("SELECT body FROM notes('tea')", "body\nprefers tea"),
        ("SELECT value FROM json_each('[7]')", "value\n7"),
        ("SELECT CAST(x'ff' AS TEXT) AS t", "t\n\ufffd"),
        ("SELECT 1 WHERE 0", "No rows."),
    ],
)
def test_values_of_every_kind(query, sql, result):
    assert query(sql)["result"] == result


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM customer",
        "WITH x AS (SELECT 1) UPDATE customer SET name = 'x' RETURNING id",
        "DROP TABLE customer",
        "CREATE TEMP TABLE t (a)",
        "SELECT 1; DELETE FROM customer",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'copy.db'",
        "PRAGMA journal_mode = WAL",
        "PRAGMA writable_schema = ON",
        "UPDATE sqlite_master SET sql = ''",
        "INSERT INTO notes(notes) VALUES ('rebuild')",
        "SELECT load_extension('x')",
        "BEGIN EXCLUSIVE",
    ],
)
def test_nothing_can_be_written(query, shop, project, sql):
    before = shop.read_bytes(), set(project.iterdir())
    assert not query(sql)["ok"]
    assert (shop.read_bytes(), set(project.iterdir())) == before


def test_rows_bytes_and_time_are_capped_and_say_so(query, monkeypatch):
    assert query(ENDLESS + "SELECT i FROM n")["result"].endswith("\n50\n[Cut after 50 rows.]")
    assert "[cut from 2,000 characters]" in query("SELECT hex(zeroblob(1000))")["result"]
    assert "too big" in query("SELECT zeroblob(900000000)")["result"]
    monkeypatch.setattr("agentcli.sources.database.database.MAX_SECONDS", 0.3)
    assert "stopped after" in query(ENDLESS + "SELECT max(i) FROM n")["result"]


def test_a_wrong_name_is_answered_with_the_tables(query):
    assert "customer(id INTEGER" in query("SELECT * FROM customers")["result"]


def test_a_wal_database_in_use_shows_what_is_committed(query, shop):
    with closing(sqlite3.connect(shop, isolation_level=None)) as writer:
        writer.execute("PRAGMA journal_mode = WAL")
        writer.execute("INSERT INTO customer (id) VALUES (3)")
        writer.execute("BEGIN IMMEDIATE")
        writer.execute("INSERT INTO customer (id) VALUES (4)")
        assert query("SELECT max(id) AS top FROM customer")["result"] == "top\n3"


@pytest.mark.parametrize(("name", "cause"), [("no.db", "no database file"), ("a.csv", "not a dat")])
def test_a_file_that_is_no_database_is_bad_usage(agent, project, name, cause):
    write(project, {"a.csv": "a,b\n" * 99})
    run = agent("ask", "--db", name, "Go")
    assert run.code == 2 and cause in run.err
    assert not (project / "no.db").exists()


def test_of_many_tables_the_apt_ones_are_described(agent, ollama, project):
    tables = [*(f"filler_{number}" for number in range(300)), "zebra"]
    make(project / "big.db", "".join(f"CREATE TABLE {it} (id, stripes);" for it in tables))
    ollama.will("Ok")
    agent("ask", "--db", "big.db", "How many zebras?")
    asked = ollama.chats[0]["messages"][-1]["content"]
    assert "zebra(id, stripes)" in asked and "more tables" in asked and len(asked) < 2300


def test_a_project_may_name_only_its_own_database(agent, project, shop, use_tool):
    write(project, {".agent.toml": f"[database]\npath = '{shop.name}'"})
    assert use_tool("query_database", sql="SELECT 1")["ok"]
    make(project / "../theirs.db", SHOP)
    write(project, {".agent.toml": "[database]\npath = '../theirs.db'"})
    run = agent("ask", "Go")
    assert run.code == 2 and "outside the project" in run.err
