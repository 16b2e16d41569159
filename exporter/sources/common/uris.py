"""File URIs as paths, in the form of the system that wrote them and whatever system reads them."""

import re
from urllib.parse import unquote

_URI = re.compile(r"([a-z][a-z0-9+.-]+):(?://([^/?#]*))?(/[^?#]*)?(?:[?#].*)?", re.IGNORECASE | re.DOTALL)
_DRIVE = re.compile(r"/?([a-z]:)(?=[/\\]|$)", re.IGNORECASE)


def uri_path(uri: object) -> str | None:
    r"""The path of a URI, given as text or as VS Code's `{scheme, authority, path}`. A plain path stays as it is.

    `file:///c%3A/x` is `c:\x`, `file://host/share` is `\\host\share`, and a remote (SSH, WSL, a container)
    gives the path on the remote side. None if there is no path.
    """
    if isinstance(uri, dict):
        if isinstance(path := uri.get("path"), str) and path:
            return _native(str(uri.get("scheme") or "file"), str(uri.get("authority") or ""), path)
        return uri_path(uri.get("fsPath") or uri.get("external"))
    if not isinstance(uri, str) or not uri:
        return None
    if not (match := _URI.fullmatch(uri)):
        return uri
    # Split first: the authority of a remote can hold an encoded slash.
    return _native(match[1], unquote(match[2] or ""), unquote(match[3] or ""))


def _native(scheme: str, authority: str, path: str) -> str | None:
    if scheme.lower() == "file" and _DRIVE.fullmatch(authority):
        authority, path = "", authority + path
    if drive := _DRIVE.match(path):
        return drive[1] + "\\" + path[drive.end() :].replace("/", "\\").strip("\\")
    if scheme.lower() == "file" and authority not in ("", "localhost"):
        return "\\\\" + authority + path.rstrip("/").replace("/", "\\")
    return path.rstrip("/") or path[:1] or None
