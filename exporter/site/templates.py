"""The Jinja environment of a theme."""

import base64
import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import jinja2
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from exporter import files
from exporter.activity import amounts
from exporter.archive.markdown.controls import has_controls
from exporter.errors import ConvexportError
from exporter.site import labels
from exporter.site.escaping import escaped
from exporter.site.prose import Prose
from exporter.site.theme import Theme

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f]")
_MACRO = re.compile(r"{% macro (\w+)")
_LABEL_FILTERS = "project_name project_page source_page colour compact size pull_request_page".split()  # noqa: SIM905
_compiled: dict[str, "Templates"] = {}


class Templates:
    def __init__(self, theme: Theme) -> None:
        self._theme, self.settings, self.zone = theme, theme.settings, ZoneInfo(theme.timezone)
        sources = {name: _read(path) for name, path in theme.files("templates").items()}
        if not theme.is_default:
            sources |= _with_default_macros(sources, theme.folders[-1] / "templates")
        default = jinja2.PrefixLoader({"default": jinja2.FileSystemLoader(theme.folders[-1] / "templates")})
        # A theme may come with someone else's archive, and must not run code on this machine.
        environment = jinja2.Environment if theme.is_default else SandboxedEnvironment
        self._environment = environment(
            loader=jinja2.ChoiceLoader([jinja2.DictLoader(sources), default]),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._environment.filters |= {name: getattr(labels, name) for name in _LABEL_FILTERS}
        self._environment.filters |= {
            "counted": amounts.counted,
            "duration": amounts.duration,
            "money": amounts.money,
            "day": partial(labels.day, zone=self.zone),
            "moment": partial(labels.moment, zone=self.zone),
            "clock": partial(labels.clock, zone=self.zone),
            "text": _text,
            "escaped": escaped,
            "csp_hash": _csp_hash,
            "markdown": self._markdown,
        }
        self._environment.globals["static_version"] = theme.fingerprint()[:8]  # or a browser keeps the old scripts
        self._environment.globals |= {"site": theme.settings, "timezone": theme.timezone, "static": self._static}

    @classmethod
    def of(cls, theme: Theme, key: str) -> "Templates":
        """Compiled once in a process, for as long as `key` stays the same."""
        if key not in _compiled:
            _compiled.clear()
            _compiled[key] = cls(theme)
        return _compiled[key]

    def render(self, template: str, **values: Any) -> bytes:
        with theme_errors():
            page = b"".join(map(str.encode, self._environment.get_template(template).generate(values)))
        return _visible(page.decode()).encode() if has_controls(page) else page

    def macros(self, template: str) -> Any:
        with theme_errors():
            return self._environment.get_template(template).module

    @cached_property
    def _prose(self) -> Prose:
        return Prose(self.macros("prose.html"))

    def _markdown(self, text: str, typed: bool = False, pages: Mapping[str, str] = {}) -> Markup:
        return self._prose.typed(text) if typed else self._prose.render(text, pages)

    def _static(self, names: list[str]) -> Markup:
        """The text of static files, for a page that stands alone."""
        found = self._theme.files("static")
        return Markup(_visible("\n".join(_read(found[name]) for name in names).replace("</", "<\\/")))


def _read(path: Path) -> str:
    try:
        return files.read_text(path).replace("\r\n", "\n")
    except ValueError as error:
        if path.suffix not in (".html", ".js", ".css"):  # such as the Thumbs.db of Windows
            return ""
        raise ConvexportError(f"{path}: {error}. Correct it and try again.") from None


def _with_default_macros(sources: dict[str, str], default: Path) -> dict[str, str]:
    """A theme's file of macros starts out with the default's, so one that was copied before a macro came has it too."""
    completed = {}
    for path in default.glob("*.html"):
        text = path.read_text("utf-8")
        if "{% block " not in text and sources.get(path.name, text) != text:
            given = "".join(f"{{% set {name} = _default.{name} %}}" for name in _MACRO.findall(text))
            completed[path.name] = f'{{% import "default/{path.name}" as _default %}}{given}{sources[path.name]}'
    return completed


@contextmanager
def theme_errors() -> Iterator[None]:
    try:
        yield
    except jinja2.TemplateSyntaxError as error:
        raise ConvexportError(f"the theme's {error.name}, line {error.lineno}: {error.message}") from None
    except (jinja2.TemplateError, TypeError) as error:  # a macro may take too few arguments
        raise ConvexportError(f"the theme does not render: {type(error).__name__}: {error}") from None


def _visible(text: str) -> str:
    """Control characters as their pictures: a browser would drop them or show nothing."""
    return _CONTROLS.sub(lambda found: chr(0x2400 + min(ord(found[0]), 0x21)), text.replace("\r\n", "\n"))


def _text(text: str) -> Markup:
    return Markup(escaped(text))


def _csp_hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
