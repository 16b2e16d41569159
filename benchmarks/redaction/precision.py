"""Measures how many of the finds in real code are plainly no credential, for the table of docs/redaction.md.

A value counts once in a repository. The sample is the finds with the lowest hashes, so most of it stays the same when
the rules change. `verdicts.csv` holds the model-labelled verdict on each; a find without one is printed, to be judged.
"""

import argparse
import csv
import hashlib
import time
from collections import Counter
from pathlib import Path

from login_code import login_code
from samples import Sample

from exporter.redact import scanner

SAMPLE_SIZE = 300


def distinct_finds(samples: list[Sample]) -> tuple[dict[str, str], Counter[str]]:
    """For the hash of each find, the line in which it first stands, and how often it was found."""
    lines: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for sample in samples:
        for start, end, *_ in scanner.find(sample.text):
            value = sample.text[start:end]
            id = hashlib.sha256(f"{sample.project} {value}".encode()).hexdigest()[:10]
            before = sample.text[max(0, start - 60) : start].rpartition("\n")[2].lstrip()
            after = sample.text[end : end + 15].partition("\n")[0]
            lines.setdefault(id, f"{Path(sample.name).suffix} {before}«{value[:50]}»{after}")
            counts[id] += 1
    return lines, counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the repositories of login_code.txt")
    parser.add_argument("--half", choices=["tuning", "held-out"], default="held-out")
    args = parser.parse_args()
    samples = list(login_code(args.folder, args.half))
    size = sum(len(sample.text.encode()) for sample in samples) / 1e6
    scanner.find("0" * 40)  # loads the rules
    started = time.process_time()
    lines, counts = distinct_finds(samples)
    print(f"{size:.0f} MB in {time.process_time() - started:.1f} CPU seconds")
    print(f"{counts.total()} finds of {len(lines)} values")
    with Path(__file__).with_name("verdicts.csv").open(encoding="utf-8") as table:
        verdicts = {row["find"]: row["verdict"] for row in csv.DictReader(table)}
    chosen = sorted(lines)[:SAMPLE_SIZE]
    for id in chosen:
        if id not in verdicts:
            print(id, repr(lines[id]))
    print(f"Of a sample of {len(chosen)}:", dict(Counter(verdicts.get(id, "not judged") for id in chosen)))


if __name__ == "__main__":
    main()
