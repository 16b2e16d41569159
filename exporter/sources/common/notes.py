"""What a source has to say besides conversations: problems, unknown kinds of record, and assets."""

import base64
import binascii
import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, Literal
from urllib.parse import unquote_to_bytes

from msgspec import Struct

from exporter.model import Attachment, Image, asset_path

Failure = Literal["bad input", "no permission", "locked", "corrupt", "encrypted", "unknown version"]
Json = dict[str, Any]

KEPT_RAW = "The rest is archived, and the raw copy keeps all of it."
REPORT_IT = "The raw copy keeps it, and a later convexport will read it from there. Please report this."

TURNS_READ_AGAIN = 3
"""A bookmark stays this many prompts from the end, since people often take back their last one or two."""

_PICTURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpg", b"GIF8": "gif"}
# Never html or svg: a browser that opens an asset must not run it.
_SUFFIXES = {"application/pdf": "pdf", "audio/mpeg": "mp3", "audio/wav": "wav", "video/mp4": "mp4"}
_JSON_NAMES = {str: "text", dict: "an object", list: "a list", int: "a number", float: "a number", bool: "a boolean"}


class Problem(Struct, frozen=True):
    file: str
    line: int | None
    cause: str
    advice: str = KEPT_RAW
    kind: Failure = "bad input"

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{place}: {self.cause}. {self.advice}"


class Bookmark(Struct):
    """A prompt in a log from which its source can read on, without the records before it."""

    key: str
    """Of the prompt's message."""
    path: str
    offset: int
    line: int
    state: bytes
    """The source's own."""
    problems: list[Problem]
    unknown_kinds: dict[str, int]
    """Both are those of the records before."""


class SourceError(Exception):
    """Raised where a whole file or store can't be read. `Notes.guard` turns it back into its problem."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


def problem_from(error: Exception, file: str, line: int | None = None) -> Problem:
    if isinstance(error, SourceError):
        return error.problem
    if isinstance(error, OSError):
        file = str(error.filename or file)
        if isinstance(error, PermissionError):
            return Problem(file, None, "permission denied", "Make it readable and build again.", "no permission")
        return Problem(file, None, f"can't be read: {error.strerror or error}", "The next build tries again.")
    return Problem(file, line, f"not understood ({type(error).__name__}: {_short(str(error))})", REPORT_IT)


class _Guard(Struct):
    """It is entered for each record, where `contextmanager` would take as long as decoding the JSON."""

    notes: "Notes"
    file: object

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        if not isinstance(error, Exception):
            return False
        place = (self.notes.file, self.notes.line) if self.file is None else (str(self.file), None)
        self.notes.add(problem_from(error, *place))
        return True


class Notes:
    """Collects as values what goes wrong. The readers keep `file` and `line` at the record in hand."""

    def __init__(self, keep_asset: Callable[[str, bytes], None] = lambda path, data: None) -> None:
        self.problems: list[Problem] = []
        self.unknown_kinds: Counter[str] = Counter()
        self.unknown_places: dict[str, str] = {}
        self.file = ""
        self.line: int | None = None
        self.bookmark: Callable[[], Bookmark] | None = None
        """Set by a source that can read on. To be called before its conversation is changed."""
        self._seen: set[Problem] = set()
        self._keep_asset = keep_asset

    def at(self, file: str, line: int | None = None) -> None:
        self.file, self.line = file, line

    def add(self, problem: Problem) -> None:
        if problem not in self._seen:
            self._seen.add(problem)
            self.problems.append(problem)

    def go_on_from(self, bookmark: Bookmark) -> None:
        for problem in bookmark.problems:
            self.add(problem)
        self.unknown_kinds.update(bookmark.unknown_kinds)

    def problem(self, cause: str, advice: str = KEPT_RAW, kind: Failure = "bad input") -> None:
        self.add(Problem(self.file, self.line, cause, advice, kind))

    def unknown(self, what: str, kind: object) -> None:
        """Count a record or block of a kind that the source does not know, so that format drift shows."""
        name = f"{what} {_short(str(kind))}"
        self.unknown_kinds[name] += 1
        self.unknown_places.setdefault(name, self.file if self.line is None else f"{self.file}:{self.line}")

    def guard(self, file: object = None) -> "_Guard":
        """Whatever fails inside is reported, and the work goes on after the `with`."""
        return _Guard(self, file)

    def text(self, record: Mapping[str, Any], key: str) -> str:
        """A field that should be text. Missing or null gives an empty value; so does a wrong type, with a problem."""
        value = record.get(key)
        if isinstance(value, str):
            return value
        self.wrong_type(key, value, "text")
        return ""

    def mapping(self, record: Mapping[str, Any], key: str) -> Json:
        value = record.get(key)
        if isinstance(value, dict):
            return value
        self.wrong_type(key, value, "an object")
        return {}

    def items(self, record: Mapping[str, Any], key: str) -> list[Any]:
        value = record.get(key)
        if isinstance(value, list):
            return value
        self.wrong_type(key, value, "a list")
        return []

    def mappings(self, record: Mapping[str, Any], key: str) -> list[Json]:
        """A field that should be a list of objects."""
        values = self.items(record, key)
        for value in values:
            if not isinstance(value, dict):
                self.wrong_type(f"{key}[]", value, "an object")
        return [value for value in values if isinstance(value, dict)]

    def count(self, record: Mapping[str, Any], key: str) -> int:
        value = record.get(key)
        if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 2**53:
            return max(0, int(value))
        self.wrong_type(key, value, "a count")
        return 0

    def wrong_type(self, key: str, value: object, expected: str) -> None:
        if value is not None:
            self.problem(f"the field {key!r} is {_JSON_NAMES.get(type(value), 'binary')}, not {expected}")

    def asset(self, data: bytes, media_type: str = "", name: str = "") -> Image | Attachment:
        """Keep a picture or another file. Its bytes say whether it is a picture, whatever the source claims."""
        picture = next((suffix for start, suffix in _PICTURES.items() if data.startswith(start)), None)
        if data[:4] == b"RIFF" and data[8:12] == b"WEBP":
            picture = "webp"
        # Whatever is text is kept as text, where redaction reaches it.
        is_text = b"\0" not in data and (media_type.startswith("text/") or _is_utf8(data))
        suffix = "pdf" if data.startswith(b"%PDF") else "txt" if is_text else _SUFFIXES.get(media_type, "bin")
        path = asset_path(data, picture or suffix)
        self._keep_asset(path, data)
        return Image(path, name) if picture else Attachment(path, name or media_type)

    def encoded_asset(self, encoded: str, media_type: str = "", name: str = "") -> Image | Attachment:
        """As `asset`, from base64 or a data URL. Any other URL is never fetched: it stays as a name."""
        if encoded.startswith("data:"):
            head, _, encoded = encoded.partition(",")
            media_type = head[5:].partition(";")[0] or media_type
            if not head.endswith(";base64"):
                return self.asset(unquote_to_bytes(encoded), media_type, name)
        elif re.match(r"[\w+.-]{2,30}:", encoded):
            return Attachment(None, name or encoded)
        try:
            data = base64.b64decode(encoded + "==", altchars=b"-_" if "_" in encoded or "-" in encoded else None)
        except (binascii.Error, ValueError):
            self.problem("an attached file is not valid base64")
            data = b""
        return self.asset(data, media_type, name) if data else Attachment(None, name or media_type)


def _short(text: str) -> str:
    """Cut between words only: half of a secret would get past redaction."""
    return text if len(text) <= 160 else text[:160].rpartition(" ")[0] + "…"


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
