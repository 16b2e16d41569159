"""The user's patterns, which name a project under `[projects]` or exclude it."""

from fnmatch import fnmatchcase

from exporter.projects.folders import USUAL_HOME, slashes
from exporter.projects.remotes import name_of_joined, normal_remote

Rules = dict[str, list[str] | str]


def ruled_name(rules: Rules, name: str, cwd: str | None = None, remote: str | None = None) -> str | None:
    """The name that the first matching rule gives."""
    for new_name, patterns in rules.items():
        if matches([patterns] if isinstance(patterns, str) else patterns, name, cwd, remote):
            return new_name
    return None


def ruled_name_of_joined(rules: Rules, joined: str) -> str | None:
    """For a `joined_project`, which a rule may name by its name or by its remote."""
    return ruled_name(rules, name_of_joined(joined), None, joined)


def matches(patterns: list[str], name: str, cwd: str | None, remote: str | None) -> bool:
    folder = slashes(cwd) if cwd else ""
    folders = [folder, USUAL_HOME.sub("~/", folder, 1).rstrip("/") if USUAL_HOME.match(folder) else folder]
    for pattern in patterns:
        wanted = (normal_remote(pattern) or slashes(pattern)).lower().replace("[", "[[]")
        if any(fnmatchcase(text.lower(), wanted) for text in (name, f"~/{name}", remote, *folders) if text):
            return True
        if any(fnmatchcase(folder.lower(), f"{wanted}/*") for folder in folders):
            return True
    return False
