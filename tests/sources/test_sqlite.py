import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from exporter.sources.common import sqlite
from exporter.sources.common.notes import Notes, SourceError
from tests.support import tree

NAME = "a #1%.db" if os.name == "nt" else "a #1?.db"
WRITER = """
import sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.execute("PRAGMA synchronous = OFF")
db.execute("PRAGMA wal_autocheckpoint = 20")
for n in range(int(sys.argv[2])):
    db.executescript("BEGIN; INSERT INTO t VALUES (1, zeroblob(300)); INSERT INTO t VALUES (-1, zeroblob(300)); COMMIT")
    if n == 0:
        print("writing", flush=True)
print("done", flush=True)
sys.stdin.read()
"""


def make(folder, mode="wal"):
    folder.mkdir(exist_ok=True)
    with closing(sqlite3.connect(folder / NAME)) as db:
        db.executescript(f"PRAGMA journal_mode = {mode}; CREATE TABLE t (n, pad); INSERT INTO t VALUES (0, x'ff00')")
    return folder / NAME


def totals(path):
    return sqlite.read_database(path, lambda db: db.execute("SELECT count(*), sum(n) FROM t").fetchone())


def writer(path, count):
    command = [sys.executable, "-c", WRITER, path, str(count)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize("mode", ["wal", "delete"])
def test_a_closed_database_is_read_and_its_folder_stays_as_it_was(tmp_path, mode):
    path = make(tmp_path, mode)
    before = tree(tmp_path, times=True)
    assert totals(path) == (1, 0)
    assert tree(tmp_path, times=True) == before


def test_every_read_under_a_writer_sees_whole_transactions(tmp_path):
    path = make(tmp_path)
    with writer(path, 5000) as process:
        process.stdout.readline()
        seen = [totals(path) for _ in range(100)]
        process.stdout.readline()
        assert totals(path) == (10_001, 0)
    assert all(count % 2 == 1 and total == 0 for count, total in seen)
    assert os.listdir(tmp_path) == [path.name]


@pytest.mark.parametrize("suffixes", [("", "-wal"), ("", "-wal", "-shm")])
def test_a_log_that_a_crash_left_is_read_and_left_alone(tmp_path, suffixes):
    path = make(tmp_path / "live")
    (tmp_path / "left").mkdir()
    with writer(path, 1) as process:
        process.stdout.readline()
        for suffix in suffixes:
            shutil.copy(f"{path}{suffix}", tmp_path / "left")
    before = tree(tmp_path / "left", times=True)
    assert totals(tmp_path / "left" / path.name) == (3, 0)
    assert tree(tmp_path / "left", times=True) == before


def failure(path):
    with pytest.raises(SourceError) as raised:
        totals(path)
    return raised.value.problem.kind


def test_each_failure_has_its_class(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "_BUSY_SECONDS", 0)
    path = make(tmp_path, "delete")
    good = path.read_bytes()
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("BEGIN EXCLUSIVE")
        assert failure(path) == "locked"
        db.executescript("DROP TABLE t")
    assert failure(path) == "unknown version"
    for data, kind in (
        (good[:100] + b"\xff" * 8092, "corrupt"),
        (b"text", "corrupt"),
        (random.Random(1).randbytes(4096), "encrypted"),
    ):
        path.write_bytes(data)
        assert failure(path) == kind


def test_rows_come_back_from_their_raw_copy(tmp_path):
    part = sqlite.read_database(
        make(tmp_path), lambda db: sqlite.rows_part("r.jsonl", sqlite.select(db, "t", "SELECT * FROM t"))
    )
    assert list(sqlite.rows(part, Notes())) == [("t", {"n": 0, "pad": b"\xff\x00"})]
