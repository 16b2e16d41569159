"""Reads other people's data into texts, each with the places of its labelled secrets."""

import contextlib
import json
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml
from cred_data import creddata, creddata_all
from samples import Sample

from exporter.redact.walk import rewrite_value


def credsweeper(checkout: Path) -> Iterator[Sample]:
    """What its tests expect in its text samples, but for UUIDs, salts and nonces, which are meant to stay here."""
    labels = defaultdict(list)
    for result in json.loads((checkout / "tests/data/output.json").read_text("utf-8")):
        if result["rule"] not in ("UUID", "Salt", "Nonce"):
            places = result["line_data_list"]
            labels[places[0]["path"]].append((result["rule"], places))
    for path, results in sorted(labels.items()):
        try:
            sample = Sample(path.partition("samples/")[2], (checkout / path).read_text("utf-8"))
        except (OSError, UnicodeError):
            continue
        starts = [0, *(line.end() for line in re.finditer("\n", sample.text))]
        for rule, places in results:
            place = places[len(places) // 2]  # of a private key, a line of the body; of an id and a secret, the secret
            line = starts[min(place["line_num"], len(starts)) - 1]
            start = sample.text.find(place["value"], line + max(0, place["value_start"]))
            start = start if start >= 0 else sample.text.find(place["value"])
            if start >= 0:
                sample.secrets.setdefault((start, start + len(place["value"])), rule)
        yield sample


def noseyparker(checkout: Path) -> Iterator[Sample]:
    """The examples of its rules of the category `secret`."""
    rules = _rules(checkout / "crates/noseyparker/data/default/builtin/rules")
    return _examples(rule for rule in rules if "secret" in rule.get("categories", []))


def kingfisher(checkout: Path) -> Iterator[Sample]:
    """The examples of its rules, but for the invisible ones, which find the ids and hosts that go with a secret."""
    return _examples(rule for rule in _rules(checkout / "data/rules") if rule.get("visible", True))


def _rules(folder: Path) -> Iterator[dict[str, Any]]:
    for file in sorted(folder.glob("*.y*ml")):
        yield from yaml.safe_load(file.read_text("utf-8"))["rules"]


def _examples(rules: Iterable[dict[str, Any]]) -> Iterator[Sample]:
    """The secret is the longest group that the rule captures."""
    warnings.simplefilter("ignore")
    for rule in rules:
        for number, text in enumerate(map(str, rule.get("examples") or [])):
            with contextlib.suppress(re.error):  # a few patterns are not Python's dialect
                if found := re.search(rule["pattern"], text):
                    span = max(found.regs[1:] or found.regs, key=lambda span: span[1] - span[0])
                    yield Sample(f"{rule['id']}-{number}.txt", text, {span: rule["name"]})


def secretlint(checkout: Path) -> Iterator[Sample]:
    """What the snapshot tests of its widest preset expect."""
    for file in sorted(checkout.glob("packages/@secretlint/*-preset-canary/test/snapshots/*/*/output.json")):
        result = json.loads(file.read_text("utf-8"))
        sample = Sample(f"{file.parent.parent.name}-{file.parent.name}.txt", result.get("sourceContent") or "")
        for message in result["messages"]:
            start, end = message["range"]
            if 0 <= start < end <= len(sample.text):
                sample.secrets[start, end] = message["messageId"]
        if sample.secrets:
            yield sample


def trufflehog(checkout: Path) -> Iterator[Sample]:
    """The cases of its detectors' tests that spell out an input, and the secrets wanted of it that stand in it."""
    case = re.compile(r"input:\s+`([^`]*)`,\s+want:\s+\[\]string\{(.*?)\},\n", re.DOTALL)
    for file in sorted(checkout.glob("pkg/detectors/**/*_test.go")):
        for number, (text, wanted) in enumerate(case.findall(file.read_text("utf-8"))):
            sample = Sample(f"{file.stem}-{number}.txt", text)
            for secret in re.findall(r'"([^"\n]+)"', wanted):
                if (start := text.find(secret)) >= 0:
                    sample.secrets[start, start + len(secret)] = file.stem
            if sample.secrets:
                yield sample


def transcripts(folder: Path) -> Iterator[Sample]:
    """Each distinct string of each transcript, but for the opaque blobs that are never archived."""
    for file in sorted(folder.rglob("transcript.*")):
        name, text = file.relative_to(folder).as_posix(), file.read_text("utf-8", "replace")
        if file.suffix == ".md":
            yield Sample(name, text)
        elif file.suffix == ".jsonl":
            yield from (Sample(name, text, key=key) for text, key in _strings(text))


def _strings(lines: str) -> dict[tuple[str, str], str]:
    found: dict[tuple[str, str], str] = {}
    for line in lines.split("\n"):
        with contextlib.suppress(ValueError):
            rewrite_value(json.loads(line), lambda text, key: found.setdefault((text, key), text))
    return {pair: text for pair, text in found.items() if not re.search("(?i)signature|encrypted|opaque", pair[1])}


READERS = {
    reader.__name__: reader
    for reader in (
        creddata,
        creddata_all,
        credsweeper,
        noseyparker,
        kingfisher,
        secretlint,
        trufflehog,
        transcripts,
    )
}
