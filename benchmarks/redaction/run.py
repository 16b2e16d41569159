"""Measures the built-in rules beside detect-secrets, for the tables of docs/redaction.md."""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from data_sets import READERS, Sample, half_of

from exporter.redact import scanner


def lines_of(text: str, start: int, end: int) -> set[int]:
    first = text.count("\n", 0, start) + 1
    return set(range(first, first + text.count("\n", start, end - 1) + 1))


def refuse_network(event: str, _: object) -> None:
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise RuntimeError("a found secret must not be tried anywhere")


def peer_lines(samples: list[Sample]) -> Iterator[set[int]]:
    """detect-secrets names lines, not places. It runs with its default plugins and without verification."""
    from detect_secrets.core.scan import scan_file
    from detect_secrets.settings import default_settings

    sys.addaudithook(refuse_network)
    with default_settings() as settings, tempfile.TemporaryDirectory() as folder:
        settings.disable_filters("detect_secrets.filters.common.is_ignored_due_to_verification_policies")
        for sample in samples:
            file = Path(folder, Path(sample.name).name.replace("transcript.jsonl", "transcript.txt"))
            file.write_text(sample.text, "utf-8", "replace")
            yield {secret.line_number for secret in scan_file(str(file))}


def count_flagged(name: str, samples: list[Sample], flagged: list[set[int]], show: bool) -> None:
    found, others = 0, set()
    for sample, numbers in zip(samples, flagged, strict=True):
        labelled = [lines_of(sample.text, *span) for span in sample.secrets]
        found += sum(not lines.isdisjoint(numbers) for lines in labelled)
        lines = sample.text.split("\n")
        others |= {lines[number - 1].strip() for number in numbers.difference(*labelled) if number <= len(lines)}
    print(f"{name}: flags the line of {found} secrets, and {len(others)} distinct other lines")
    for line in sorted(others) if show else ():
        print("  flagged", ascii(line[:200]))


def count_hidden(samples: list[Sample], finds: list[list[scanner.Span]], show: bool) -> None:
    hidden = 0
    for sample, spans in zip(samples, finds, strict=True):
        for (start, end), label in sample.secrets.items():
            if any(first <= start and end <= last for first, last, _ in spans):
                hidden += 1
            elif show:
                before, secret = sample.text[max(0, start - 50) : start], sample.text[start:end]
                print("  missed", label, ascii(before.rpartition("\n")[2]), ascii(secret[:90]))
    print(f"convexport: hides every character of {hidden} secrets")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", choices=READERS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=["tuning", "held-out"], help="split by the hash of each file's name")
    parser.add_argument("--show", action="store_true", help="print misses and flagged lines, secrets included")
    parser.add_argument("--no-peer", action="store_true")
    args = parser.parse_args()
    if not args.folder.is_dir():
        parser.error(f"{args.folder} is not a folder")
    samples = [sample for sample in READERS[args.data](args.folder) if args.half in (None, half_of(sample.name))]
    size = sum(len(sample.text.encode("utf-8", "replace")) for sample in samples) / 1e6
    print(f"{len(samples)} texts, {size:.2f} MB, {sum(len(sample.secrets) for sample in samples)} labelled secrets")
    started = time.process_time()
    finds = [scanner.find(sample.text, sample.key) for sample in samples]
    print(f"convexport: {size / max(1e-6, time.process_time() - started):.0f} MB per CPU second")
    count_hidden(samples, finds, args.show)
    flagged = [
        {line for start, end, _ in spans for line in lines_of(sample.text, start, end)}
        for sample, spans in zip(samples, finds, strict=True)
    ]
    count_flagged("convexport", samples, flagged, args.show)
    if not args.no_peer:
        count_flagged("detect-secrets", samples, list(peer_lines(samples)), args.show)


if __name__ == "__main__":
    main()
