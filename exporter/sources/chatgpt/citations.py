"""Turns the marks that stand for citations in a reply into links."""

import re

from exporter.sources.common.accounts.links import cited, link
from exporter.sources.common.dig import dig, dig_list, dig_objects, dig_text, embedded
from exporter.sources.common.notes import Json

_MARK = re.compile("\ue200[^\ue200\ue201]*\ue201|【[^【】†]*†[^【】]*】")
_SPAN = re.compile("[\ue203\ue204]")


def linked(text: str, metadata: Json) -> str:
    marks = list(_MARK.finditer(text))
    if not marks:
        return text
    known = {dig_text(each, "matched_text"): _reference(each) for each in dig_objects(metadata, "content_references")}
    citations = dig_objects(metadata, "citations")
    placed = {str(citation.get("start_ix")): citation for citation in citations}
    if len(citations) == len(marks):  # offsets are off after an emoji, but the order holds
        placed = {str(mark.start()): citation for mark, citation in zip(marks, citations, strict=True)}
    results = {_result_id(entry): _page(entry) for entry in search_results(metadata)}

    def replacement(mark: re.Match[str]) -> str:
        kind, *fields = mark[0][1:-1].split("\ue202")
        if kind.startswith("genui") and (formula := _formula("".join(fields))):
            return f"$${formula}$$"
        if kind == "url" and len(fields) == 2 and (address := link(*fields)):
            return address
        found = known.get(mark[0]) or cited([_page(dig(placed, str(mark.start()), "metadata"))])
        if not found and mark[0].startswith("【"):
            return mark[0]
        if kind.endswith("entity") and fields:
            return found or dig_text(embedded(fields[0]), 1)
        found = found or cited([results.get(field, "") for field in fields])
        return " " + found if found and text[mark.start() - 1 : mark.start()].strip() else found

    return _SPAN.sub("", _MARK.sub(replacement, text))


def search_results(metadata: Json) -> list[Json]:
    return [entry for group in dig_objects(metadata, "search_result_groups") for entry in dig_objects(group, "entries")]


def _formula(widget: str) -> str:
    """The model writes the widget's JSON itself, often without escaping the backslashes."""
    if not (found := re.fullmatch(r'\s*\{\s*"math\w*"\s*:\s*\{\s*"content"\s*:\s*"(.*?)"\s*[,}].*', widget, re.DOTALL)):
        return ""
    is_escaped = not re.search(r'\\(?!u[0-9a-f]{4}|")', found[1].replace("\\\\", ""))
    return dig_text(embedded(f'"{found[1]}"')) if is_escaped else found[1]


def _result_id(entry: Json) -> str:
    return "turn{}{}{}".format(*(dig(entry, "ref_id", name) for name in ("turn_index", "ref_type", "ref_index")))


def _reference(reference: Json) -> str:
    items = dig_objects(reference, "items") or dig_objects(reference, "fallback_items")
    pages = [reference, *(page for item in items for page in (item, *dig_objects(item, "supporting_websites")))]
    return (
        cited([_page(page) for page in pages])
        or dig_text(reference, "alt")
        or cited([link("", url) for url in dig_list(reference, "safe_urls") if isinstance(url, str)])
    )


def _page(page: object) -> str:
    return link(dig_text(page, "title"), dig_text(page, "url"))
