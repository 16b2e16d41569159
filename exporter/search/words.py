"""What a word is. `static/search-words.js` in the default theme follows the same rules."""

import codecs
import re
import unicodedata
from collections.abc import Iterator

LONGEST_TERM = 48
_MOST_PARTS = 8  # more than this is base64, not a name

# Scripts without spaces: each character is a word, and a query for several is a phrase.
_UNSPACED = (
    *((0xE00, 0xEFF), (0x1000, 0x109F), (0x1780, 0x17FF)),  # Thai, Lao, Burmese, Khmer
    *((0x3005, 0x3007), (0x3040, 0x30FF), (0x3400, 0x9FFF), (0xAC00, 0xD7A3), (0x20000, 0x3FFFF)),
)
_ACCENTS = re.compile("[\u00ad\u0300-\u036f\u0591-\u05bd\u064b-\u065f]")
_LETTERS = str.maketrans(
    {"ß": "ss", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "ı": "i", "ς": "σ"}
    | {"æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE"}
)
_SEPARATORS = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_JOINTS = re.compile("(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2}|[0-9]{3})")


class _Folded(dict[int, str]):
    """What each character stands for: letters without accents, and spaces where a word ends."""

    def __missing__(self, code: int) -> str:
        self[code] = folded = "".join(map(_spaced, unicodedata.normalize("NFC", _plain(chr(code)))))
        return folded


def _plain(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).translate(_LETTERS)


def _spaced(character: str) -> str:
    # Python and JavaScript sort U+E000 to U+FFFF differently; after NFKD hardly a letter is left there.
    if unicodedata.category(character)[0] not in "LNM" or "\ue000" <= character <= "\uffff":
        return " "
    return f" {character} " if is_unspaced(character) else character


def is_unspaced(word: str) -> bool:
    return len(word) == 1 and any(low <= ord(word) <= high for low, high in _UNSPACED)


def _fold(run: UnicodeError) -> tuple[bytes, int]:
    """The encoder finds the few runs that are not ASCII several times as fast as a regular expression."""
    assert isinstance(run, UnicodeEncodeError)
    return run.object[run.start : run.end].translate(_FOLDED).encode(), run.end


_FOLDED, _FOLD = _Folded(), "convexport.fold"
codecs.register_error(_FOLD, _fold)


def composed(text: str) -> str:
    """Text as the other functions take it. macOS writes Korean and Japanese file names decomposed."""
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def words(text: str) -> list[str]:
    """The words in order, without accents but in their own case."""
    return spaced(text).decode().split()


def spaced(text: str) -> bytes:
    """The same in UTF-8, with spaces between them."""
    return text.encode("ascii", _FOLD).translate(_SEPARATORS)


def located(text: str) -> Iterator[tuple[str, int, int]]:
    """The same words, each with where it starts and ends. Much slower."""
    word, start = "", 0
    for index, character in enumerate(text + " "):
        for letter in _FOLDED[ord(character)]:
            if letter != " ":
                start = start if word else index
                word += letter
            elif word:
                yield word, start, max(index, start + 1)
                word = ""


def rough(text: str) -> str:
    """A quick form, in which a text holds the rough form of each of its terms."""
    return text.lower() if text.isascii() else _plain(text).lower().replace("ς", "σ")


def term(word: str) -> str:
    return word.lower().replace("ς", "σ")[:LONGEST_TERM]


def terms(word: str) -> set[str]:
    """All that finds a word: `getUserName` gives getusername, username, get, user and name."""
    if word.istitle() and word.isalpha():  # the most common kind that is not plain
        return {term(word)}
    parts = _JOINTS.split(word) if len(word) <= 2 * LONGEST_TERM else ()
    if not 1 < len(parts) <= _MOST_PARTS:
        return {term(word)}
    found = [word, *parts, *["".join(parts[start:]) for start in range(1, len(parts) - 1)]]
    if word.isascii() and len(word) <= LONGEST_TERM:
        return set(map(str.lower, found))
    return set(map(term, found))
