"""What `--source` and `--project` mean among those that an archive has."""

from collections.abc import Iterable

from exporter.errors import ConvexportError, unknown


def check_source(key: str, archived: Iterable[str]) -> None:
    if key not in archived:
        from exporter.sources.registry import named

        named([key])


def project_named(name: str, projects: set[str]) -> str:
    """The project of that name, or the only one whose name ends in it: `shop` for `acme/shop`."""
    matches = [name] if name in projects else [p for p in projects if f"/{p}".lower().endswith(f"/{name}".lower())]
    if len(matches) > 1:
        raise ConvexportError(f"{name!r} fits the projects {', '.join(map(repr, sorted(matches)))}. Name one.")
    if not matches:
        raise ConvexportError(unknown("project", name, projects))
    return matches[0]
