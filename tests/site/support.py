"""Archives written straight from the model, and ways to look into a built site."""

from collections import Counter
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

from msgspec.structs import replace

from exporter import files
from exporter.archive import layout, merge, names, store
from exporter.archive.catalog import Catalog
from exporter.archive.folder import ArchiveFolder
from exporter.archive.staging import Staged
from exporter.model import Conversation, Message, Text, ToolCall, ToolResult
from exporter.search.packing import unpack
from exporter.site import build_site

TIME = "2026-03-09T23:30:00Z"
PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
    "0000000d49444154789c6360606060000000050001a5f645400000000049454e44ae426082"
)


def user(text, **fields):
    return Message("user", [Text(text)], **fields)


def reply(text, **fields):
    return Message("assistant", [Text(text)], **fields)


def used(name, given, output="", call_id="c1", **fields):
    return [
        Message("assistant", [ToolCall(call_id, name, given)]),
        Message("tool", [ToolResult(call_id, output, **fields)]),
    ]


def talk(native_id, *messages, **fields):
    defaults = {"source": "claude-code", "project": "acme/shop", "title": f"About {native_id}", "started": TIME}
    return Conversation(native_id=native_id, messages=list(messages), **defaults | fields)


class Shelf:
    def __init__(self, root, *documents):
        self.root, self.site = root, root / "site"
        ArchiveFolder.create(root)
        self.put(*documents)

    @property
    def archive(self):
        return ArchiveFolder(self.root)

    def put(self, *documents):
        archive = self.archive
        with archive.locked():
            for document in documents:
                if isinstance(document, Conversation):
                    messages = [replace(message, key=f"k{n}") for n, message in enumerate(document.messages)]
                    document = merge.complete(replace(document, messages=messages))
                path, staged = names.path_of(document), Staged("test")
                for old in self.root.glob(f"conversations/**/*{document.id[:8]}*.md"):
                    old.unlink()
                layout.save(self.root, document, path, None, staged)
                staged.commit(self.root)
        for kind in ("catalog", "lookup"):  # a test can rewrite a file within one tick of the clock
            store.write(self.root, kind, "", {}, list(store.read(self.root, kind)))
        return self

    def remove(self, document):
        for path in Catalog(self.archive).find(document.id).paths:
            (self.root / path).unlink()
        return self

    def write(self, name, content):
        files.write(self.root / name, content.encode() if isinstance(content, str) else content)
        return self

    def build(self, jobs=1, only=None):
        archive = self.archive
        build_site(archive, [e for e in Catalog(archive).entries if only is None or e.id in only], jobs)
        return self

    def html(self, document):
        folder = "conversations" if isinstance(document, Conversation) else "memories"
        return (self.site / folder / f"{document.id}.html").read_text("utf-8")

    def holding(self, word):
        """The files of the site and the search cache that hold a word, packed or not."""
        paths = [p for folder in (self.site, self.root / ".cache/search") for p in folder.rglob("*") if p.is_file()]
        packed = {path for path in paths if path.read_bytes().startswith(b"convexportData(")}
        return [path for path in paths if word.encode() in (unpack(path) if path in packed else path.read_bytes())]


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(str(html))

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, *names):
        return [attributes[name] for _, attributes in self.elements for name in names if name in attributes]


def broken_links(site):
    """Links within the site that lead nowhere, and ids that stand twice."""
    pages = {path.resolve(): Parsed(path.read_text("utf-8")) for path in site.rglob("*.html")}
    broken = []
    for path, page in pages.items():
        broken += [(path.name, id) for id, count in Counter(page.values("id")).items() if count > 1]
        for link in page.values("href", "src", "action"):
            if link.lower().startswith(("http://", "https://", "mailto:")):
                continue
            url = urlsplit(link)
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            sequels = (one for name, one in pages.items() if name.name.startswith(f"{target.stem}."))
            found = not url.fragment or any(url.fragment in one.values("id") for one in sequels)
            if not (found and target.is_file() and target.is_relative_to(site.resolve())):
                broken.append((path.name, link))
    return broken
