"""Reads and sets convexport's one entry in the text of another program's file.

An entry is JSON text, or the whole text of a file of our own. Text that can't be parsed raises ValueError.
"""

import json
import re
from collections.abc import MutableMapping
from difflib import SequenceMatcher
from itertools import dropwhile
from typing import Any, Literal

import tomlkit
import yaml
from msgspec import Struct

NAME = "convexport"
_MARK = f" # {NAME}"


class Slot(Struct, frozen=True):
    form: Literal["whole", "json", "toml", "yaml"]
    table: str = ""
    """In JSON and TOML, the key of the table that holds the entry."""

    def entry(self, text: str) -> str | None:
        if self.form == "whole":
            return text or None
        if self.form == "yaml":
            _rows(text)
            return next((line[2 : -len(_MARK)] for line in text.splitlines() if line.endswith(_MARK)), None)
        document = tomlkit.parse(text).unwrap() if self.form == "toml" else _json(text)
        found = self._table(document).get(NAME)
        return None if found is None else encode(found)

    def with_entry(self, text: str, entry: str | None) -> str:
        """With None, the text without the entry."""
        if self.form == "whole":
            return entry or ""
        if self.form == "yaml":
            return _with_row(text, entry)
        if self.form == "toml":
            changed = self._toml_without_entry(text)
            if entry:
                document = tomlkit.parse(changed)
                if self.table not in document:
                    document[self.table] = tomlkit.table(is_super_table=True)
                changed = tomlkit.dumps(self._set(document, entry))
        else:
            indent = re.search(r"^[ \t]+", text, re.MULTILINE)
            changed = json.dumps(self._set(_json(text), entry), indent=indent[0] if indent else 2, ensure_ascii=False)
            changed = (changed + "\n").replace("\n", "\r\n" if "\r\n" in text else "\n")
        if self.entry(changed) != entry:
            raise ValueError("the entry does not fit into it")
        return changed

    def _toml_without_entry(self, text: str) -> str:
        """tomlkit counts the comments that follow a table as part of it. They are the user's, so they are put back."""
        shorter = tomlkit.dumps(self._set(tomlkit.parse(text), None))
        before, after = text.splitlines(keepends=True), shorter.splitlines(keepends=True)
        lines = []
        for kind, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
            kept = after[new_start:new_end]
            gone = dropwhile(lambda line: not line.lstrip().startswith("#"), before[start:end])
            lines += kept
            if kind != "equal":
                lines += [line for line in gone if line.strip()[:1] in ("", "#") and line not in kept]
        if tomlkit.parse("".join(lines)).unwrap() != tomlkit.parse(shorter).unwrap():
            raise ValueError("the entry can't be taken out without changing the rest")
        return "".join(lines)

    def _table(self, document: Any) -> MutableMapping[str, Any]:
        table = document.get(self.table, {}) if isinstance(document, MutableMapping) else None
        if not isinstance(table, MutableMapping):
            raise ValueError(f"{self.table} is not a table")
        return table

    def _set(self, document: Any, entry: str | None) -> Any:
        if entry is None:
            self._table(document).pop(NAME, None)
        else:
            document.setdefault(self.table, {})
            self._table(document)[NAME] = json.loads(entry)
        return document


def encode(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False, default=str)


def is_same_entry(slot: Slot, found: str, written: str) -> bool:
    """An agent that saves its settings may add empty fields, such as `env = {}`."""
    if found == written or slot.form not in ("json", "toml"):
        return found == written
    fields = json.loads(found)
    return isinstance(fields, dict) and {k: v for k, v in fields.items() if v not in ({}, [])} == json.loads(written)


def with_line(text: str, line: str | None) -> str:
    """For a crontab or a YAML list, where the entry is one line that a comment marks."""
    kept = "".join(old for old in text.splitlines(keepends=True) if not old.rstrip().endswith(_MARK))
    if line is None:
        return kept
    return kept + ("\n" if kept and not kept.endswith("\n") else "") + f"{line}{_MARK}\n"


def _json(text: str) -> Any:
    return json.loads(text.strip() or "{}")


def _rows(text: str) -> list[Any]:
    try:
        rows = yaml.load(text, yaml.BaseLoader) or []  # this loader takes DSH's `!!js` expressions as text
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from None
    if not isinstance(rows, list):
        raise ValueError("it is not a list")
    return rows


def _with_row(text: str, entry: str | None) -> str:
    rest = re.sub(r"(?m)^\[\][ \t]*\r?\n?", "", with_line(text, None))
    if entry is None:
        return rest if _rows(rest) else rest + "[]\n"  # DSH refuses a file with no list
    changed = with_line(rest, f"- {entry}")
    if _rows(changed) != [*_rows(rest), json.loads(entry)]:
        raise ValueError("the entry does not fit into it")
    return changed
