"""What `--source` and `--project` mean among those that an archive has."""

from collections.abc import Iterable, Mapping

from exporter.errors import ConvexportError, unknown


def check_source(key: str, archived: Iterable[str]) -> None:
    if key not in archived:
        from exporter.sources.registry import named

        named([key])


def project_named(name: str, projects: set[str], former: Mapping[str, list[str]]) -> str:
    """The project that has or had that name, or the only one with a name that ends in it: `shop` for `acme/shop`.

    `former` has the projects that each name from before a join or rule leads to.
    """
    leads = {**former, **{project: [project] for project in projects}}
    fitting = [name] if name in leads else [one for one in leads if f"/{one}".lower().endswith(f"/{name}".lower())]
    matches = sorted({project for one in fitting for project in leads[one]})
    if len(matches) > 1:
        raise ConvexportError(f"{name!r} fits the projects {', '.join(map(repr, matches))}. Name one.")
    if not matches:
        raise ConvexportError(unknown("project", name, projects))
    return matches[0]
