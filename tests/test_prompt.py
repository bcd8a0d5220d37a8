"""`sql` without a statement."""

import os
import pty
import select
from pathlib import Path

import duckdb
from conftest import run
from test_faults import KNNDB, started


def test_a_script_runs_statement_by_statement_and_stops_at_a_mistake(stored):
    script = "SELECT 'a;\nb' AS text; -- one\nSELECT count(*) AS runs\nFROM runs;\nSELECT 3 AS unended"
    assert run("sql", input=script).stdout.split() == ["text", '"a;', 'b"', "runs", "1", "unended", "3"]
    failed = run("sql", 1, input="FROM nothing;\nSELECT 1 AS later;\n")
    assert ("nothing" in failed.stderr, failed.stdout) == (True, "")
    assert "one statement" in run("sql -o out.csv", 2).stderr


def test_the_prompt_completes_remembers_and_leaves_the_file_free(stored):
    keyboard, terminal = pty.openpty()
    environment = os.environ | {"XDG_CONFIG_HOME": str(Path.cwd()), "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}

    def expect(*texts):
        seen = ""
        for text in texts:
            while text not in seen:
                assert select.select([keyboard], [], [], 60)[0], seen
                seen += os.read(keyboard, 4096).decode(errors="replace")
            seen = seen.partition(text)[2]

    with started(*KNNDB, "sql", stdin=terminal, stdout=terminal, stderr=terminal, env=environment) as child:
        expect("knndb>")
        os.write(keyboard, b"FROM nothing;\r")
        expect("Error", "knndb>")
        os.write(keyboard, b"SELECT 1000 + count(DISTINCT query) FROM neighbour_v\t")
        expect("alues")
        os.write(keyboard, b";\r")
        expect("1004", "knndb>")
        with duckdb.connect(stored) as other:
            other.execute("DELETE FROM _knndb.queries WHERE query = 0")
        os.write(keyboard, b"SELECT 1000 + count(DISTINCT query) FROM neighbour_values;\r")
        expect("1003", "knndb>")
        os.write(keyboard, b"\x04")
        assert child.wait(60) == 0
    assert "FROM nothing;" in Path("knndb/sql_history").read_text()
    assert Path("knndb/sql_history").stat().st_mode & 0o777 == 0o600
