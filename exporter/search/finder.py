"""Answers a query with hits."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from exporter import parallel
from exporter.archive.filters import Filters
from exporter.errors import ConvexportError, UsageError, unknown
from exporter.search import snippets
from exporter.search.answers import best_answers
from exporter.search.filters import ROLES, fields_of, ids_of
from exporter.search.folders import CACHE_INDEX, drop_cached_index
from exporter.search.lookup import Lookup, archive_key, kept_lookup, lookup_key
from exporter.search.matching import ByWords, Matches, match_all
from exporter.search.packing import DamagedIndexError
from exporter.search.passages import EVENT, FIELDS, TOOL, Passage, Place, anchor
from exporter.search.query import parse
from exporter.search.reader import IndexReader
from exporter.search.turns import Thought

T = TypeVar("T")

MATCHES = ("best", "all", "meaning")
_NO_WORDS = "The query has no word to look for. Punctuation is not searched, and -word only leaves out."


class Hit(NamedTuple):
    """A place in one conversation or memory."""

    document: dict[str, Any]
    """Its item of `list --json`."""
    score: int
    role: str
    """One of `ROLES`, or "memory", or "title" where only the title matched."""
    message: int | None
    """An index into the conversation's messages."""
    anchor: str
    """The id of the element in the page; empty for the top."""
    snippet: str
    """One line: the words around the place, or for a question the whole passage that answers it."""
    marks: list[tuple[int, int]]
    """Where the query's words start and end in the snippet."""
    lacks: list[str]
    """Words of the query that the whole document is without."""
    field: str
    """One of `FIELDS`."""

    @property
    def place(self) -> str:
        """For a reader: "message 12, user"."""
        who = self.field if self.field in ("plan", "note") else self.role
        if who == "user" and self.document["parent"]:
            who = "the sub-agent's task"
        return who if self.message is None else f"message {self.message}, {who}"

    def item(self) -> dict[str, Any]:
        """The item of `search --json`."""
        return self.document | dict(zip(self._fields[1:], self[1:], strict=True))


class Hits(list[Hit]):
    def __init__(self, hits: Iterable[Hit] = (), notes: Iterable[str] = ()) -> None:
        super().__init__(hits)
        self.notes = list(notes)
        """Sentences for the reader: a word was corrected, something was left out, nothing fits well."""


def search(
    root: Path,
    query: str,
    filters: Filters | None = None,
    *,
    match: str = "all",
    within: str | None = None,
    limit: int | None = None,
    progress: parallel.Progress = parallel.no_progress,
    say: Callable[[str], None] = lambda line: None,
) -> Hits:
    """The best place of each document, best first. `within` is an id, and gives all the places of that one."""
    if match not in MATCHES:
        raise UsageError(unknown("match", match, MATCHES))

    def read(index: IndexReader) -> Hits:
        return _search(index, query, filters or Filters(), match, within, limit, progress, say)

    return with_index(root, read, progress, say)


def with_index(
    root: Path,
    read: Callable[[IndexReader], T],
    progress: parallel.Progress = parallel.no_progress,
    say: Callable[[str], None] = lambda line: None,
) -> T:
    """A build may be replacing the index, or its files are damaged. `read` is then tried again, last on a new one."""
    for trust_site in (True, True, False):
        try:
            index = IndexReader(root, current_lookup(root, trust_site, progress))
            found = read(index)
        except DamagedIndexError as error:
            if Path(error.args[0]).is_relative_to(root / CACHE_INDEX):
                drop_cached_index(root)
            continue
        for warning in index.lookup.warnings:
            say(f"warning: {warning}")
        return found
    raise ConvexportError("the search index could not be read. Run `convexport build` and try again.")


def current_lookup(root: Path, trust_site: bool, progress: parallel.Progress) -> Lookup:
    key = archive_key(root, trust_site)
    if lookup := kept_lookup(root, lookup_key(root, key)):
        return lookup
    from exporter.archive.catalog import Catalog  # these are slow to import
    from exporter.archive.folder import ArchiveFolder
    from exporter.search.coverage import make_lookup

    return make_lookup(Catalog(ArchiveFolder(root), parallel.cores()), key, trust_site, progress)


def _search(
    index: IndexReader,
    query: str,
    filters: Filters,
    match: str,
    within: str | None,
    limit: int | None,
    progress: parallel.Progress,
    say: Callable[[str], None],
) -> Hits:
    fields, pieces = fields_of(filters), parse(query)
    ids = [id for id in ids_of(filters, index.lookup) if within in (None, id)]
    if not query.strip() and match != "all":
        items = (item for item in map(index.item, ids) if item["kind"] == "conversation")
        return Hits(Hit(item, 0, "title", None, "", item["title"], [], [], "title") for item in islice(items, limit))
    if all(piece.excluded for piece in pieces):
        return Hits([], [_NO_WORDS])
    if not ids:
        return Hits()
    if match == "all":
        matches = match_all(index, pieces, ids, fields)
        if within and matches.scores:
            matches = matches._replace(places=ByWords(index, query, pieces, ids, fields).fitting().places)
    elif match == "best":
        matches = ByWords(index, query, pieces, ids, fields).fitting()
    else:
        from exporter.search.meaning import match_meaning

        matches = match_meaning(index, ByWords(index, query, pieces, ids, fields), fields, progress, say)
    found = list(matches.scores)[:limit]
    places = dict(zip(found, matches.places(found), strict=True))
    in_talk = [
        id for id in found if matches.wants_answer(id) and places[id] and places[id][0].field not in (TOOL, EVENT)
    ]
    answers = best_answers(index, matches.sought, in_talk, fields) if in_talk else {}
    each = (_hits(index, matches, id, places[id], answers.get(id)) for id in found)
    return Hits(islice(next(each, ()), limit) if within else map(next, each), matches.notes)


def _hits(index: IndexReader, matches: Matches, id: str, places: list[Place], answer: Thought | None) -> Iterator[Hit]:
    """One for each block, the answer's first."""
    document, score, lacks, seen = index.item(id), matches.scores[id], matches.lacks(id), set()
    if not places:
        line = snippets.line_at(document["title"], 0, is_prose=False)
        yield Hit(document, score, "title", None, "", line, snippets.marks(line, matches.marked), lacks, "title")
    for passage, line in _lines(index, id, places, answer):
        block = anchor(passage.message, passage.block)
        if block not in seen:
            seen.add(block)
            role = next((role for role, among in ROLES.items() if passage.field in among), "memory")
            message = None if document["kind"] == "memory" or passage.message < 0 else passage.message
            marks = snippets.marks(line, matches.marked)
            yield Hit(document, score, role, message, block, line, marks, lacks, FIELDS[passage.field])


def _lines(index: IndexReader, id: str, places: list[Place], answer: Thought | None) -> Iterator[tuple[Passage, str]]:
    if answer:
        yield answer.passage, snippets.passage_line(answer.text)
    for _, passage, position in snippets.located_in(places, lambda chunk: index.passages(id, chunk)):
        yield passage, snippets.line_at(passage.text, position, is_prose=passage.field != TOOL)
