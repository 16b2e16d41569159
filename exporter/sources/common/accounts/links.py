"""Cited pages as Markdown links."""

import re
from urllib.parse import quote


def link(title: str, url: str) -> str:
    """Empty unless the address is a web page's."""
    if not url.startswith(("https://", "http://")):
        return ""
    label = re.sub(r"[\\\[\]<>`]", r"\\\g<0>", " ".join(title.split()) or url)
    return f"[{label}]({re.sub(r'[()<> ]|[^!-~]', lambda found: quote(found[0]), url)})"


def cited(links: list[str]) -> str:
    return f"({', '.join(unique)})" if (unique := list(dict.fromkeys(filter(None, links)))) else ""
