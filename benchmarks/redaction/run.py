"""Measures the built-in rules beside gitleaks, for the tables of docs/redaction.md."""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

from data_sets import READERS
from samples import Sample

from exporter.redact import scanner


def lines_of(text: str, start: int, end: int) -> set[int]:
    first = text.count("\n", 0, start) + 1
    return set(range(first, first + text.count("\n", start, end - 1) + 1))


def peer_lines(samples: list[Sample]) -> list[set[int]]:
    """The gitleaks on the PATH, with its default rules."""
    flagged: list[set[int]] = [set() for _ in samples]
    with tempfile.TemporaryDirectory() as folder:
        texts, report = Path(folder, "texts"), Path(folder, "report.json")
        texts.mkdir()
        for number, sample in enumerate(samples):
            (texts / f"{number}.txt").write_text(sample.text, "utf-8", "replace")
        subprocess.run(
            ["gitleaks", "dir", texts, "--report-path", report, "--exit-code=0", "--log-level=error", "--no-banner"],
            check=True,
        )
        for found in json.loads(report.read_text("utf-8")):
            flagged[int(Path(found["File"]).stem)].update(range(found["StartLine"], found["EndLine"] + 1))
    return flagged


def count_flagged(name: str, samples: list[Sample], flagged: list[set[int]], show: bool) -> None:
    found, others = 0, set()
    for sample, numbers in zip(samples, flagged, strict=True):
        labelled = [lines_of(sample.text, *span) for span in sample.secrets]
        found += sum(not lines.isdisjoint(numbers) for lines in labelled)
        labelled += [lines_of(sample.text, *span) for span in sample.uncounted]
        lines = sample.text.split("\n")
        others |= {lines[number - 1].strip() for number in numbers.difference(*labelled) if number <= len(lines)}
    print(f"{name}: flags the line of {found} secrets, and {len(others)} distinct other lines")
    for line in sorted(others) if show else ():
        print("  flagged", ascii(line[:200]))


def count_hidden(samples: list[Sample], finds: list[list[scanner.Find]], show: bool) -> None:
    hidden = 0
    for sample, spans in zip(samples, finds, strict=True):
        for (start, end), label in sample.secrets.items():
            if any(first <= start and end <= last for first, last, *_ in spans):
                hidden += 1
            elif show:
                before, secret = sample.text[max(0, start - 50) : start], sample.text[start:end]
                print("  missed", label, ascii(before.rpartition("\n")[2]), ascii(secret[:90]))
    print(f"convexport: hides every character of {hidden} secrets")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", choices=READERS)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--half", choices=["tuning", "held-out"], help="split by the hash of each project's or file's name"
    )
    parser.add_argument("--show", action="store_true", help="print misses and flagged lines, secrets included")
    parser.add_argument("--no-peer", action="store_true")
    args = parser.parse_args()
    if not args.folder.is_dir():
        parser.error(f"{args.folder} is not a folder")
    samples = [sample for sample in READERS[args.data](args.folder) if args.half in (None, sample.half)]
    size = sum(len(sample.text.encode("utf-8", "replace")) for sample in samples) / 1e6
    print(f"{len(samples)} texts, {size:.2f} MB, {sum(len(sample.secrets) for sample in samples)} labelled secrets")
    scanner.find("0" * 40)  # loads the rules
    started = time.process_time()
    finds = [scanner.find(sample.text, sample.key) for sample in samples]
    print(f"convexport: {size / max(1e-6, time.process_time() - started):.0f} MB per CPU second")
    count_hidden(samples, finds, args.show)
    flagged = [
        {line for start, end, *_ in spans for line in lines_of(sample.text, start, end)}
        for sample, spans in zip(samples, finds, strict=True)
    ]
    count_flagged("convexport", samples, flagged, args.show)
    if not args.no_peer:
        count_flagged("gitleaks", samples, peer_lines(samples), args.show)


if __name__ == "__main__":
    main()
