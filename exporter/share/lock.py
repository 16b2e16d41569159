"""Encrypts a site, file by file. `themes/default/lock/lock.js` is the other half, and `docs/lock.md` has the format."""

import base64
import hmac
import os
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from string import Template

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.kdf.pbkdf2 import PBKDF2HMAC

from exporter import files
from exporter.archive.hashes import short_hash

LOCK_FILE = "lock.json"
ITERATIONS = 600_000
"""OWASP's figure for PBKDF2 with HMAC-SHA-256, the one slow derivation that browsers have."""

_NONCE = 12
_OWN_FILES = ("lock.js", "lock.css", "lock-keys.js", "lock-keys.html")
_ENTRANCES = ("index.html", "search.html")
_SEALED = re.compile(rb'(?:data-sealed=|convexportSealed\()"([^"]*)"')


class _Settings(msgspec.Struct):
    salt: bytes
    check: bytes
    """Nothing, encrypted. It tells a wrong passphrase from an altered file."""


class Lock:
    def __init__(self, passphrase: str, salt: bytes, check: bytes | None = None) -> None:
        typed = unicodedata.normalize("NFKC", passphrase).strip().encode(errors="replace")
        master = PBKDF2HMAC(SHA256(), 32, salt, ITERATIONS).derive(typed)
        content_key, self._name_key = (HKDF(SHA256(), 32, None, use).derive(master) for use in (b"content", b"names"))
        self._cipher = AESGCM(content_key)
        self._settings = _Settings(salt, check or self._seal(b"", LOCK_FILE))

    @classmethod
    def new(cls, passphrase: str) -> "Lock":
        return cls(passphrase, os.urandom(16))

    @classmethod
    def of_folder(cls, target: Path, passphrase: str) -> "Lock | None":
        """The lock that `target` has, if this passphrase opens it."""
        with suppress(OSError, ValueError):
            settings = msgspec.json.decode((target / LOCK_FILE).read_bytes(), type=_Settings)
            lock = cls(passphrase, settings.salt, settings.check)
            if lock._open(settings.check, LOCK_FILE) is not None:
                return lock
        return None

    def names(self, site: Iterable[str]) -> set[str]:
        """The names of all the files that `locked` gives for these paths."""
        return {LOCK_FILE, *(f"static/{name}" for name in _OWN_FILES), *map(self.name_of, site)}

    def name_of(self, path: str) -> str:
        """Where the file that the site calls `path` lies."""
        if path in _ENTRANCES or path.startswith("static/"):
            return path
        name = hmac.digest(self._name_key, path.encode(), "sha256")[:16].hex()
        return f"pages/{name}.html" if path.endswith(".html") else f"data/{name}.js"

    def locked(self, site: dict[str, Path], target: Path) -> Iterator[tuple[str, bytes]]:
        """The files to publish. One whose content has not changed keeps the bytes that it has in `target`."""
        own = files.shipped("themes") / "default" / "lock"
        static = {f"static/{name}": (own / name).read_bytes() for name in _OWN_FILES}
        yield LOCK_FILE, msgspec.json.encode(self._settings)
        yield from static.items()
        shell = Template((own / "page.html").read_text("utf-8"))
        common = {"salt": _text(self._settings.salt), "check": _text(self._settings.check), "iterations": ITERATIONS}
        common["version"] = short_hash(b"".join(static.values()))[:8]
        for path, file in site.items():
            name, data = self.name_of(path), file.read_bytes()
            if path.startswith("static/"):
                yield name, data
            elif path.endswith(".html"):
                root = "../" * name.count("/")
                sealed = self._sealed_like(f"{path}\n".encode() + _for_its_shell(data, root), name, target)
                yield name, shell.substitute(common, root=root, sealed=sealed).encode()
            else:
                yield name, f'convexportSealed("{self._sealed_like(data, name, target)}");\n'.encode()

    def _sealed_like(self, data: bytes, name: str, target: Path) -> str:
        """Each encryption takes a new nonce, so only reusing the earlier one leaves a file unchanged."""
        with suppress(OSError, ValueError):
            if found := _SEALED.search((target / name).read_bytes()):
                earlier = base64.b64decode(found[1])
                if self._open(earlier, name) == data:
                    return _text(earlier)
        return _text(self._seal(data, name))

    def _seal(self, data: bytes, name: str) -> bytes:
        """The name is authenticated too, so that no file can stand in for another."""
        nonce = os.urandom(_NONCE)
        return nonce + self._cipher.encrypt(nonce, zlib.compress(data), name.encode())

    def _open(self, sealed: bytes, name: str) -> bytes | None:
        try:
            return zlib.decompress(self._cipher.decrypt(sealed[:_NONCE], sealed[_NONCE:], name.encode()))
        except InvalidTag:
            return None


def _for_its_shell(page: bytes, root: str) -> bytes:
    """The page as it must be to work in its locked file, from which `root` leads to the site's top."""
    page = re.sub(rb'(<(?:link|script|img) [^>]*?(?:href|src)=")(?:\.\./)*(?=static/)', rb"\1" + root.encode(), page)
    if b"frame-src 'self'" not in page.partition(b"<title>")[0]:  # lock-keys.html needs it, and a theme may lack it
        page = page.replace(b"default-src 'none';", b"default-src 'none'; frame-src 'self';", 1)
    # A browser would ask the host for a picture by its true name before any script could step in.
    return re.sub(rb'(<img [^>]*?)src="(?=[./]*assets/)', rb'\1data-locked="', page)


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()
