import pytest

from exporter.archive import layout
from exporter.archive.catalog import Catalog
from exporter.archive.folder import ArchiveFolder


@pytest.fixture
def read(machine, monkeypatch):
    """Builds a session of so many turns, and gives its entry and a reading of it."""
    monkeypatch.setattr(layout, "PART_SIZE", 600)

    def built(turns):
        machine.claude("s1", *(f"{word} {number}" for number in range(turns) for word in ("Question", "Answer")))
        machine.build()
        archive = ArchiveFolder(machine.out)
        (entry,) = Catalog(archive).entries
        return entry, archive.reading(entry)

    return built


def test_every_run_of_messages_is_that_of_the_whole(read):
    _, reading = read(8)
    whole = reading.whole()
    assert 0 < reading.settled < reading.count == len(whole.messages) == 16
    for start in range(17):
        for stop in range(start, 17):
            assert reading.messages(start, stop) == whole.messages[start:stop]
    assert (reading.head.title, reading.head.updated, reading.head.messages) == (whole.title, whole.updated, [])


def test_the_end_is_read_without_the_files_in_the_middle(machine, read):
    entry, reading = read(8)
    assert len(entry.paths) > 3
    for path in entry.paths[1:-1]:
        (machine.out / path).unlink()
    assert reading.head.title == "Question 0"
    assert reading.messages(reading.settled, reading.count)[-1].blocks[0].text == "Answer 7"


def test_growth_keeps_the_stamp_of_what_was_settled_and_no_other(read):
    (_, before), (_, after) = read(8), read(12)
    assert before.stamp(before.settled) == after.stamp(before.settled)
    assert before.stamp(before.settled + 1) != after.stamp(before.settled + 1)
    assert after.stamp(before.settled) != after.stamp(after.settled)
