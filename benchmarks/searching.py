"""Measures the tables of docs/search.md on an archive that is built. Runs the `convexport` on PATH."""

import argparse
import asyncio
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from itertools import product
from pathlib import Path
from urllib.parse import urlencode, urlsplit
from urllib.request import url2pathname

RARE_WORD = "quokkafied"
QUESTIONS = (
    "why is the cache quokkafied after a restart of workers",
    "where did we fix the socket timeout during header parsing",
    "how do we handle an error when the file changes",
    "python thread lock buffer stream encoding error module import path",
    "why did the decimal precison overflow in the division module",
)
ROUNDS = 15
TOOLS = {"search": "query", "recall": "task"}


def search(archive: Path, query: str, *flags: str) -> str:
    command = ["convexport", "search", "--out", str(archive), *flags, "--", query]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


def score(archive: Path, questions: Path, match: str) -> None:
    """Each line of `questions` is {"query": ..., "relevant": [native ids]}."""
    ranks = []
    for question in map(json.loads, questions.read_text("utf-8").splitlines()):
        items = json.loads(search(archive, question["query"], "--json", "--limit", "10", "--match", match))["items"]
        right = [1 / rank for rank, item in enumerate(items, 1) if item["native_id"] in question["relevant"]]
        ranks.append(max(right, default=0))
    print(f"{len(ranks)} questions: MRR {statistics.mean(ranks):.2f}, first {ranks.count(1) / len(ranks):.2f}")


def cost(archive: Path) -> None:
    """For a history from make_corpus.py. The queries take turns, so that a busy spell hits all alike."""
    times: dict[str, list[float]] = {query: [] for query in (RARE_WORD, *QUESTIONS)}
    for _ in range(ROUNDS):
        for query, own in times.items():
            start = time.perf_counter()
            search(archive, query)
            own.append(time.perf_counter() - start)
    rare = statistics.median(times[RARE_WORD])
    print("| Query | Command | Loaded by the page |\n|---|---|---|")
    for query, own in times.items():
        seconds = statistics.median(own)
        print(f"| `{query}` | {seconds:.2f} s, {seconds / rare:.1f} times | {loaded(archive, query) / 1e6:.1f} MB |")


async def recall_cost(archive: Path) -> None:
    """In one running MCP server, started outside any project so that it looks in all of them."""
    from mcp import Client, StdioServerParameters

    times: dict[tuple[str, str], list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        arguments = ["mcp", "--out", str(archive.resolve())]
        server = StdioServerParameters(command="convexport", args=arguments, env=dict(os.environ), cwd=folder)
        async with Client(server) as client:
            for _, query, (tool, name) in product(range(ROUNDS), (RARE_WORD, *QUESTIONS), TOOLS.items()):
                start = time.perf_counter()
                result = await client.call_tool(tool, {name: query})
                times[query, tool].append(time.perf_counter() - start)
                if result.is_error:
                    raise SystemExit(f"{tool} failed: {result.content}")
    print("| Query | `search` | `recall` |\n|---|---|---|")
    for query in (RARE_WORD, *QUESTIONS):
        searched, recalled = (statistics.median(times[query, tool]) for tool in TOOLS)
        print(f"| `{query}` | {searched:.2f} s | {recalled:.2f} s, {recalled / searched:.1f} times |")


def loaded(archive: Path, query: str) -> int:
    from playwright.sync_api import sync_playwright

    addresses: list[str] = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("request", lambda request: addresses.append(request.url))
        page.goto(f"{(archive / 'site/search.html').resolve().as_uri()}?{urlencode({'q': query})}")
        page.wait_for_selector("#results[aria-busy=false]", state="attached")
        page.wait_for_timeout(1000)
    paths = (Path(url2pathname(urlsplit(address).path)) for address in addresses if address.startswith("file:"))
    return sum(path.stat().st_size for path in paths)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--questions", type=Path, help="score these, instead of measuring time and bytes")
    parser.add_argument("--match", default="best")
    parser.add_argument("--recall", action="store_true", help="time recall beside search, in a running MCP server")
    args = parser.parse_args()
    if args.questions:
        score(args.archive, args.questions, args.match)
    elif args.recall:
        asyncio.run(recall_cost(args.archive))
    else:
        cost(args.archive)


if __name__ == "__main__":
    main()
