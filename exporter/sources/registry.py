"""Finds the sources: the modules of this package, and other packages' entry points."""

import pkgutil
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

from exporter.errors import UsageError, unknown
from exporter.sources.common.base import Source
from exporter.sources.common.notes import Problem

ENTRY_POINTS = "convexport.sources"


@cache
def _load() -> tuple[dict[str, Source], list[Problem]]:
    names = [m.name for m in pkgutil.iter_modules([str(Path(__file__).parent)]) if m.name not in ("common", "registry")]
    found: dict[str, Source] = {}
    problems = []
    for name in names:
        try:
            source = import_module(f"exporter.sources.{name}").SOURCE
        except Exception as error:  # one broken source never stops the others
            problems.append(Problem(name, None, f"this source did not load: {error!r}", "Reinstall convexport."))
        else:
            found[source.key] = source
    for point in sorted(entry_points(group=ENTRY_POINTS), key=lambda point: point.name):
        try:
            source = point.load()
            if not isinstance(source, Source) or not source.key.replace("-", "").isalnum() or source.key in found:
                raise TypeError("it must be a Source whose key is new, and made of letters, digits and hyphens")
        except Exception as error:
            cause = f"the source {point.name!r} did not load: {error!r}"
            problems.append(Problem(point.value, None, cause, "Update or uninstall the package that adds it."))
        else:
            found[source.key] = source
    return found, problems


def all_sources() -> dict[str, Source]:
    return _load()[0]


def load_problems() -> list[Problem]:
    return _load()[1]


def named(keys: Sequence[str]) -> list[Source]:
    """The sources with these keys; all of them if there is none."""
    sources = all_sources()
    for key in keys:
        if key not in sources:
            raise UsageError(unknown("source", key, sources) + ". `convexport sources` shows them all.")
    return [source for key, source in sources.items() if not keys or key in keys]
