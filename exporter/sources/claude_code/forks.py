"""Finds the origin of a session that was copied without naming one, as `--fork-session` and backgrounding do.

Such a copy repeats its origin's records under the same uuids, so the two files open with the same one.
"""

from functools import cmp_to_key

from msgspec import Struct

from exporter.sources.common.base import Part
from exporter.sources.common.dig import dig_text
from exporter.sources.common.home import File, Scan
from exporter.sources.common.jsonl import records
from exporter.sources.common.notes import Json, Notes
from exporter.sources.common.times import timestamp

FACT = "copy_of"


class _Outline(Struct):
    session: str
    said: dict[str, tuple[str, str]] = {}
    """The type and time of each `user` and `assistant` record, by its uuid."""
    stamped: bool = False
    """Its first record says that it is a copy, or that it was written in the background."""
    opened: str = ""
    """The first time in the file. A fork made by an editor or a script opens with its own new prompt's."""


def origins(scan: Scan, family: dict[str, list[File]]) -> dict[str, Json]:
    """For each copy in a family of sessions: its origin's `session`, and the record `until` which it repeats that."""
    files = [file for own in family.values() for file in own]
    return scan.remember(f"forks:{files[0].path}", files, lambda: _origins(family))


def _origins(family: dict[str, list[File]]) -> dict[str, Json]:
    outlines = sorted((_outline(session, files) for session, files in sorted(family.items())), key=cmp_to_key(_compare))
    found: dict[str, Json] = {}
    for place, copy in enumerate(outlines[1:], 1):
        origin = max(outlines[:place], key=lambda earlier: len(earlier.said.keys() & copy.said.keys()))
        if shared := [uuid for uuid in copy.said if uuid in origin.said]:
            found[copy.session] = {"session": origin.session, "until": shared[-1]}
    return found


def _outline(session: str, files: list[File]) -> _Outline:
    outline, notes = _Outline(session), Notes()
    for file in files:
        with notes.guard():
            for record in records(Part.of_file(file), notes):
                kind, time = dig_text(record, "type"), timestamp(record.get("timestamp")) or ""
                outline.opened = outline.opened or time
                if kind in ("user", "assistant") and (uuid := dig_text(record, "uuid")):
                    if not outline.said:
                        outline.stamped = record.get("sessionKind") == "bg" or "forkedFrom" in record
                    outline.said.setdefault(uuid, (kind, time))
    return outline


def _compare(one: _Outline, other: _Outline) -> int:
    """Negative if `one` is the origin. The answer stays the same while both files grow."""
    signs, other_signs = (one.stamped, _opened_late(one)), (other.stamped, _opened_late(other))
    if signs != other_signs:
        return -1 if signs < other_signs else 1
    # A fork's file is written with its first prompt, so the origin goes on later than that, or never.
    parted, other_parted = _parted(one, other), _parted(other, one)
    return (parted < other_parted) - (parted > other_parted)


def _opened_late(outline: _Outline) -> str:
    began = next((time for _, time in outline.said.values()), "")
    return outline.opened if outline.opened > began else ""


def _parted(outline: _Outline, other: _Outline) -> str:
    """When it got a prompt that the other lacks. "~" sorts last, for one that ends there or goes on with a reply."""
    kind, time = next((own for uuid, own in outline.said.items() if uuid not in other.said), ("", ""))
    return time if kind == "user" else "~"
