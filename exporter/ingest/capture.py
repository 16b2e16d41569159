"""Takes an item's raw copies, and gives them back as the snapshot that a source parses."""

from collections.abc import Iterator
from functools import partial

from msgspec import Struct, json
from msgspec.structs import replace

from exporter.archive.manifest import Copy, Manifest
from exporter.archive.raw import CHUNK, RawCopies
from exporter.redact.marks import OPENING
from exporter.sources.common.base import Part, Snapshot
from exporter.sources.common.notes import Json, Notes, SourceError, problem_from

_HELD = 64 << 20


class Capture(Struct):
    manifest: Manifest
    """With the new copies, and still with those that they replace."""
    contained: set[Copy] = set()
    superseded: set[Copy] = set()
    """Earlier copies of files that the agent rewrites. They go if the new ones hold all their messages."""
    rewritten: bool = False
    held: dict[Copy, bytes] = {}
    failed: bool = False


def capture(snapshot: Snapshot, before: Manifest, raw: RawCopies, notes: Notes, recheck: bool) -> Capture:
    """A part that can't be read is a problem in `notes`. A raw copy that can't be written raises."""
    result = Capture(replace(before, copies=list(before.copies)))
    room, copies = _HELD, result.manifest.copies
    by_path: dict[str, list[Copy]] = {}
    for copy in before.copies:
        # A copy that is not here was made in another clone, unless a killed build had just removed it.
        if not before.parser or raw.path(copy).exists():
            by_path.setdefault(copy.path, []).append(copy)
    for part in snapshot.parts:
        earlier = by_path.get(part.path, [])
        try:
            taken = raw.capture(part.path, _chunks(part), earlier, recheck)
        except SourceError as error:
            notes.add(error.problem)
            result.failed = True
            continue
        if taken.data is not None and (room := room - len(taken.data)) > 0:
            result.held[taken.copy] = taken.data
        result.contained |= taken.contains - {taken.copy}
        if earlier and earlier[-1] not in taken.contains:
            result.rewritten = True
            if part.rewritten:
                result.superseded.add(earlier[-1])
        if taken.copy in earlier[:-1]:
            copies.remove(taken.copy)
        if taken.copy not in copies:
            copies.append(taken.copy)
    copies.sort(key=lambda copy: copy.path)

    facts = json.encode(snapshot.facts, order="sorted")
    result.manifest.facts = raw.capture("", iter([facts]), [], recheck).copy if snapshot.facts else None
    if result.manifest.facts:
        result.held[result.manifest.facts] = facts
    if before.facts and before.facts != result.manifest.facts:
        result.contained.add(before.facts)
    return result


def kept_facts(manifest: Manifest, raw: RawCopies) -> Json:
    """The facts of the item's last capture; none if their copy is not here."""
    if not manifest.facts or not raw.path(manifest.facts).exists():
        return {}
    with raw.open(manifest.facts) as stream:
        return json.decode(stream.read(), type=Json)


def snapshots(taken: Capture, raw: RawCopies, *, history: bool = False) -> Iterator[Snapshot]:
    """The latest state of the item. With `history`, each earlier state that is kept comes first."""
    manifest = taken.manifest

    def part(copy: Copy) -> Part:
        data = taken.held.get(copy)
        return Part(copy.path, partial(raw.open, copy)) if data is None else Part.of_bytes(copy.path, data)

    def usable(copy: Copy) -> bool:
        return copy in taken.held or (raw.path(copy).exists() and OPENING not in copy.path)

    facts = json.decode(part(manifest.facts).read()) if manifest.facts and usable(manifest.facts) else {}
    latest = {copy.path: copy for copy in sorted(manifest.copies, key=lambda copy: copy.path) if usable(copy)}
    for copy in manifest.copies:
        if history and copy != latest.get(copy.path) and copy not in taken.contained and usable(copy):
            yield Snapshot([part(c) for _, c in sorted((latest | {copy.path: copy}).items())], facts)
    if latest:
        yield Snapshot([part(copy) for copy in latest.values()], facts)


def _chunks(part: Part) -> Iterator[bytes]:
    """Tells the source's failures from the archive's, which are plain OSErrors."""
    try:
        with part.open() as stream:
            while chunk := stream.read(CHUNK):
                yield chunk
    except Exception as error:
        raise SourceError(problem_from(error, part.path)) from error
