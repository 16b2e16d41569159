"""The pages that show many conversations: home, projects, sources, statistics and search."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import msgspec
from msgspec import Struct

from exporter.archive.entry import Entry
from exporter.archive.family import with_descendants
from exporter.archive.joins import JoinedPart, former_names, joined_into
from exporter.archive.pull_request_work import Behind, pull_requests_of, record_of
from exporter.archive.results import key_of
from exporter.archive.statistics import Tally, statistics
from exporter.model import GLOBAL_PROJECT
from exporter.search.packing import pack
from exporter.site import charts
from exporter.site.days import DayPages
from exporter.site.inventory import File
from exporter.site.labels import Labels, colour, project_name, project_page, pull_request_page, size, source_page
from exporter.site.project_files import histories
from exporter.site.steps import one_line
from exporter.site.templates import Templates

_RECENT = 10
_PROMPT_LENGTH = 200


class Row(Struct):
    id: str
    title: str
    prompt: str
    """Its outcome, or else the words that follow its title."""
    branch: str
    project: str
    project_name: str
    source: str
    source_name: str
    colour: int
    days: list[str]
    """Those on which the calendar has it, which includes its sub-agents' work."""
    added: str
    """Its tags, and whether it has notes."""
    time: str
    messages: int
    bytes: int
    size: str
    children: int


class Group(Struct):
    """A project or a source."""

    key: str
    name: str
    page: str
    rows: list[Row] = []
    memories: list[Entry] = []
    files: int = 0
    joins: list[JoinedPart] = []

    @property
    def files_page(self) -> str:
        return f"{self.page.removesuffix('.html')}.files.html"

    @property
    def sources(self) -> list[str]:
        counts = Counter([row.source for row in self.rows] + [memory.source for memory in self.memories])
        return [source for source, _ in counts.most_common()]


class Listings:
    def __init__(self, templates: Templates, labels: Labels, entries: list[Entry]) -> None:
        self._templates, self._labels = templates, labels
        self._entries = sorted(entries, key=lambda e: (e.time, e.id), reverse=True)
        self._rendered: dict[str, str] = {}
        """Each row stands in three listings."""
        self._children = Counter(entry.parent for entry in entries)
        self._rows = [self._row(entry, below) for entry, below in with_descendants(self._entries)]
        projects, sources = _Groups(list), _Groups(list)
        members: list[Row | Entry] = [*self._rows, *sorted(entries, key=lambda entry: (entry.native_id, entry.id))]
        for one in members:  # rows first, so that groups come by recent activity
            projects[one.project].append(one)
            sources[one.source].append(one)
        self._projects = [_group(key, project_name(key), project_page(key), projects[key]) for key in projects]
        joins = joined_into(entries)
        for group in self._projects:
            group.joins = joins.get(group.key, [])
        self._projects.sort(key=lambda group: group.key == GLOBAL_PROJECT)
        self._sources = [_group(key, labels.source(key), source_page(key), sources[key]) for key in sources]

    def files(self) -> Iterator[File]:
        """What each depends on is told for the default theme. None stands for everything."""
        totals, days = statistics(self._entries), DayPages(self._entries, self._templates.zone, self._render)
        shared = {"projects": self._projects, "sources": self._sources, "totals": totals}
        home = {"rows": self._rows[:_RECENT], "listed": len(self._rows), "calendar": days.calendar, "years": days.years}
        drawn = {
            "sources": charts.stacked(totals, self._by_source, {one.name: colour(one.key) for one in self._sources}),
            "tokens": charts.stacked(totals, _tokens, {"Cache read": 7}),
            "cost": charts.stacked(totals, lambda tally: tally.cost_by_model, partial=totals.partial_models),
            "models": charts.stacked(totals, lambda tally: tally.models),
            "tools": charts.stacked(totals, lambda tally: tally.tools),
        }
        yield "index.html", None, partial(self._render, "home.html", **shared, **home)
        yield "statistics.html", None, partial(self._render, "statistics.html", **shared, charts=drawn)
        yield "search.html", None, partial(self._render, "search.html", **shared)
        yield "recent/rows.js", None, lambda: pack(msgspec.json.encode(self._rows))
        yield "recent/facts.js", None, lambda: pack(msgspec.json.encode(self._facts()))
        yield from days.files()
        yield from self._files()
        yield from self._pull_requests()
        yield from self._former_pages()
        everything = Group("", "All conversations", "recent/index.html", self._rows)
        for kind, groups in (("all", [everything]), ("project", self._projects), ("source", self._sources)):
            for group in groups:
                yield from self._pages(kind, group)

    def _pages(self, kind: str, group: Group) -> Iterator[File]:
        length = self._templates.settings.page_size
        starts = range(0, max(len(group.rows), 1), length)
        names = [group.page, *(f"{group.page[:-5]}.{number}.html" for number in range(2, len(starts) + 1))]
        values = {"kind": kind, "group": group, "pages": names, "sources": group.sources}
        memories = [one.content_hash for one in group.memories]
        head = key_of(len(group.rows), group.files, group.joins, values["sources"], memories)
        for number, (name, start) in enumerate(zip(names, starts, strict=True), 1):
            rows = group.rows[start : start + length]
            yield name, (head, rows), partial(self._listing, rows, number=number, **values)

    def _listing(self, rows: list[Row], **values: Any) -> bytes:
        show = self._templates.macros("parts.html").row
        for row in rows:
            if row.id not in self._rendered:
                self._rendered[row.id] = show(row, "../")
        return self._render("listing.html", rows=[self._rendered[row.id] for row in rows], **values)

    def _pull_requests(self) -> Iterator[File]:
        for behind in pull_requests_of(self._entries):
            teams = [[(one.id, one.content_hash) for one in team] for team in behind.teams]
            made_from = behind.pull_request, behind.branch, behind.project, teams
            yield pull_request_page(behind.pull_request.url), made_from, partial(self._pull_request, behind)

    def _pull_request(self, behind: Behind) -> bytes:
        return self._render("pull_request.html", record=record_of(behind), project=behind.project)

    def _files(self) -> Iterator[File]:
        """Notes each project's count too, for the link from its page."""
        editing = defaultdict(list)
        for entry in self._entries:
            if entry.edits:
                editing[entry.project].append(entry)
        for group in self._projects:
            if entries := editing[group.key]:
                group.files = len({edit.path for entry in entries for edit in entry.edits})
                made_from = [(entry.id, entry.content_hash) for entry in entries]
                yield group.files_page, made_from, partial(self._files_page, group, entries)

    def _files_page(self, group: Group, entries: list[Entry]) -> bytes:
        return self._render("files.html", group=group, files=histories(entries))

    def _former_pages(self) -> Iterator[File]:
        """Pages under the names that projects had before a join or a rule, so that old links still lead there."""
        had_pages = {name for entry in self._entries for name in (entry.detected_project, entry.joined_name)}
        groups = {group.key: group for group in self._projects}
        for name, projects in former_names(self._entries).items():
            if name in had_pages:
                former, now = Group(name, name, project_page(name)), [groups[key] for key in projects]
                pages = {former.page: [(one.name, one.page) for one in now]}
                pages[former.files_page] = [(one.name, one.files_page) for one in now if one.files]
                for page, links in pages.items():
                    if links:
                        yield page, links, partial(self._render, "moved.html", name=name, links=links)

    def _facts(self) -> dict[str, dict[str, Any]]:
        """What the filters ask about. A listing shows a sub-agent only where they find it, so its row is here."""
        listed = {row.id for row in self._rows}
        return {
            entry.id: {
                "cwd": entry.cwd,
                "files": entry.files,
                "commits": [commit.hash for commit in entry.commits],
                "pull_requests": [opened.url for opened in entry.pull_requests],
                "branch": entry.git_branch,
                "tags": entry.tags,
                "row": None if entry.id in listed else self._row(entry, []),
            }
            for entry in self._entries
            if entry.kind == "conversation"
        }

    def _by_source(self, tally: Tally) -> dict[str, int]:
        return {self._labels.source(key): count for key, count in tally.sources.items()}

    def _render(self, template: str, **values: Any) -> bytes:
        return self._templates.render(template, source_name=self._labels.source, **values)

    def _row(self, entry: Entry, sub_agents: list[Entry]) -> Row:
        branch = entry.git_branch or ""
        return Row(
            id=entry.id,
            title=entry.title or "Untitled",
            prompt=one_line(entry.outcome.text if entry.outcome else entry.opening, _PROMPT_LENGTH),
            branch="" if f"· {branch}" in f"· {entry.title}" else branch,
            project=entry.project,
            project_name=project_name(entry.project),
            source=entry.source,
            source_name=self._labels.source(entry.source),
            colour=colour(entry.source),
            days=sorted({day for one in (entry, *sub_agents) for day in one.work_days}),
            added=" ".join([*(f"#{tag}" for tag in entry.tags), "has notes" if entry.notes else ""]).strip(),
            time=entry.time,
            messages=entry.message_count,
            bytes=entry.size,
            size=size(entry.size),
            children=self._children[entry.id],
        )


_Groups = defaultdict[str, list[Row | Entry]]


def _group(key: str, name: str, page: str, members: list[Row | Entry]) -> Group:
    memories = [one for one in members if isinstance(one, Entry) and one.kind == "memory"]
    return Group(key, name, page, [one for one in members if isinstance(one, Row)], memories)


def _tokens(tally: Tally) -> dict[str, int]:
    used = tally.tokens
    return {"Output": used.output, "Input": used.input, "Cache write": used.cache_write, "Cache read": used.cache_read}
