"""`site.toml`, with this machine's `site.local.toml` laid over it."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Meta, Struct

from exporter import files
from exporter.activity.days import day_of
from exporter.activity.prices import Price
from exporter.errors import ConvexportError, unknown

SHARED = "site.toml"
LOCAL = "site.local.toml"


class SiteSettings(Struct):
    title: str = "Conversations"
    theme: str = "default"
    repository: str = ""
    highlight_lines: Annotated[int, Meta(ge=0)] = 20
    page_size: Annotated[int, Meta(ge=1)] = 100


class SearchSettings(Struct):
    model: Annotated[str, Meta(min_length=1)] = "ibm-granite/granite-embedding-107m-multilingual"


class RedactSettings(Struct):
    built_in: bool = True
    literals: list[Annotated[str, Meta(min_length=3)]] = []
    allow: list[str] = []
    patterns: dict[str, str] = {}


class ExcludeSettings(Struct):
    projects: list[Annotated[str, Meta(min_length=1)]] = []
    sources: list[str] = []
    conversations: list[Annotated[str, Meta(min_length=2)]] = []


class BulkSettings(Struct):
    tool_output_limit: Annotated[int, Meta(ge=0)] = 0
    images: bool = True


class Settings(Struct):
    raw_dir: Annotated[str, Meta(min_length=1)] = "raw"
    machine: str = ""
    timezone: str = "UTC"
    site: SiteSettings = msgspec.field(default_factory=SiteSettings)
    search: SearchSettings = msgspec.field(default_factory=SearchSettings)
    redact: RedactSettings = msgspec.field(default_factory=RedactSettings)
    exclude: ExcludeSettings = msgspec.field(default_factory=ExcludeSettings)
    bulk: BulkSettings = msgspec.field(default_factory=BulkSettings)
    projects: dict[Annotated[str, Meta(min_length=1)], list[str] | str] = {}
    folders: dict[str, list[str]] = {}
    prices: dict[str, Price] = {}

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def day_of(self, time: str | None) -> str:
        return day_of(time, self.zone)


def load_settings(root: Path) -> Settings:
    return msgspec.convert(_laid_over(read_table(root / SHARED), read_table(root / LOCAL)), Settings)


def shared_exclusions(root: Path) -> ExcludeSettings:
    """Those that hold for every machine."""
    return msgspec.convert(read_table(root / SHARED), Settings).exclude


def read_table(path: Path) -> dict[str, Any]:
    """One settings file, checked. A missing one is empty."""
    try:
        table = tomllib.loads(files.read_text(path))
        _check_names(table, path)
        settings = msgspec.convert(table, Settings)
        _check_redaction(settings.redact, path)
        _check_timezone(settings.timezone)
    except FileNotFoundError:
        return {}
    except ValueError as error:
        cause = re.sub(r" - at `\$\.(.*)`", r" for the setting \1", str(error))
        raise ConvexportError(f"{path}: {cause}. Correct it and try again.") from None
    return table


def _check_names(table: dict[str, Any], path: Path) -> None:
    defaults = Settings()
    sections = {n: s for n in defaults.__struct_fields__ if isinstance(s := getattr(defaults, n), Struct)}
    valid = [*defaults.__struct_fields__, *(f"{n}.{key}" for n, s in sections.items() for key in s.__struct_fields__)]
    inner = [f"{name}.{key}" for name in sections if isinstance(table.get(name), dict) for key in table[name]]
    for name in (*table, *inner):
        if name not in valid:
            raise ConvexportError(f"{path}: {unknown('setting', name, valid)}")


def _check_redaction(redact: RedactSettings, path: Path) -> None:
    if redact.literals and path.name == SHARED:
        raise ConvexportError(f"{path} is committed, so it would publish redact.literals. Move them to {LOCAL}.")
    for kind in redact.patterns:
        if not re.fullmatch("[a-z0-9-]+", kind):
            raise ValueError(
                f"the name {kind!r} in redact.patterns may hold only lower-case letters, digits and hyphens"
            )
    allowed = {f"number {number} of redact.allow": pattern for number, pattern in enumerate(redact.allow, 1)}
    for name, pattern in ({f"redact.patterns.{kind}": p for kind, p in redact.patterns.items()} | allowed).items():
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"{name} is not a regular expression ({error})") from None


def _check_timezone(name: str) -> None:
    try:
        ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        raise ValueError(f'the timezone {name!r} is not a name such as "Europe/Berlin" or "UTC"') from None


def _laid_over(below: Any, above: Any) -> Any:
    """Tables are joined and lists are added to, so that a local file never switches a shared rule off."""
    if isinstance(below, dict) and isinstance(above, dict):
        return below | {key: _laid_over(below.get(key), value) for key, value in above.items()}
    return below + above if isinstance(below, list) and isinstance(above, list) else above
