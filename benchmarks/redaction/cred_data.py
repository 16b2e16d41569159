"""Samsung's CredData: lines of real repositories that people have labelled as credentials.

The repositories lie in `tmp/` of its checkout, where its download script leaves them. Values are read as their authors
wrote them: CredData's own copies have random letters in their place, which would make a weak password easier to find.
"""

import csv
import hashlib
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from samples import Sample

_REPOSITORIES = 80
"""The first by their ids, which are commit hashes and so in no telling order."""
_MOST_OF_A_REPOSITORY = 20
"""One repository of test vectors holds a third of all labels, and others repeat one password hundreds of times."""
_NO_SECRETS = {"UUID", "Salt", "Nonce", "AWS S3 Bucket", "Firebase Domain", "Tencent WeChat API App ID"}


def creddata(checkout: Path) -> Iterator[Sample]:
    """Of each repository, the distinct values with the lowest hashes, each where it first stands."""
    for samples in _repositories(checkout):
        first: dict[str, tuple[str, tuple[int, int]]] = {}
        for sample in samples:
            for (start, end), category in sample.secrets.items():
                if not _NO_SECRETS.issuperset(category.split(":")):
                    first.setdefault(sample.text[start:end], (sample.name, (start, end)))
        values = sorted(first, key=lambda value: hashlib.sha256(value.encode()).digest())
        counted = {first[value] for value in values[:_MOST_OF_A_REPOSITORY]}
        for sample in samples:
            sample.uncounted = [span for span in sample.secrets if (sample.name, span) not in counted]
            for span in sample.uncounted:
                del sample.secrets[span]
            yield sample


def creddata_all(checkout: Path) -> Iterator[Sample]:
    """Every true label of the same repositories, with repeats, ids, salts and nonces."""
    for samples in _repositories(checkout):
        yield from samples


def _repositories(checkout: Path) -> Iterator[list[Sample]]:
    addresses = json.loads((checkout / "snapshot.json").read_text("utf-8"))
    for id in sorted(addresses)[:_REPOSITORIES]:
        with (checkout / f"meta/{zlib.crc32(bytes.fromhex(id)):08x}.csv").open(encoding="utf-8") as table:
            rows = [row for row in csv.DictReader(table) if row["GroundTruth"] == "T"]
        project, folder, samples = addresses[id].removeprefix("https://github.com/"), checkout / "tmp" / id, []
        for file in sorted(folder.rglob("*")):
            name = file.relative_to(folder).as_posix()
            file_id = hashlib.sha256(name.encode()).hexdigest()[:8]
            if labels := [row for row in rows if row["FileID"] == file_id]:
                text = file.read_text("utf-8", "replace")
                samples.append(Sample(f"{project}/{name}", text, _places(text, labels), project=project))
        yield samples


def _places(text: str, labels: list[dict[str, str]]) -> dict[tuple[int, int], str]:
    """A label without columns takes its whole lines."""
    starts = [0, *(line.end() for line in re.finditer("\n", text)), len(text) + 1]
    places = {}
    for row in labels:
        first, last = int(row["LineStart"]), int(row["LineEnd"])
        left, right = int(row["ValueStart"] or -1), int(row["ValueEnd"] or -1)
        end = starts[last - 1] + right if right >= 0 else starts[last] - 1
        places[starts[first - 1] + max(0, left), end] = row["Category"]
    return dict(sorted(places.items()))
