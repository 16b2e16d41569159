"""Loads the secret scanner's rules and the price table side by side. They are most of a small update's time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from threading import Thread

from exporter.archive.manifest import Manifest
from exporter.redact import kingfisher
from exporter.sources.common.base import Item

_SURELY_NEEDED = 50_000
"""Bytes of a file. A smaller one may need neither."""


@contextmanager
def preloading(item: Item | None, before: Manifest) -> Iterator[None]:
    """Only for an item with new text. The rules load while the body runs, as their library frees the GIL."""
    known = {copy.size for copy in before.copies}
    is_new = item and any(file.size >= _SURELY_NEEDED and file.size not in known for file in item.files)
    if not is_new or kingfisher.is_loaded():
        yield
        return
    rules = Thread(target=_load_rules)
    rules.start()
    try:
        yield
        import_module("genai_prices.data")
    finally:
        rules.join()


def _load_rules() -> None:
    with suppress(Exception):  # redaction meets the same error, and reports it
        kingfisher.load()
