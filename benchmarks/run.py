"""Measures convexport beside its peers, and prints the table of docs/performance.md.

Every program runs in an environment of its own, with a scratch HOME and, where the system allows, no network.
Needs Linux, psutil and rg, and about 12 GB in the work folder.
"""

import argparse
import os
import platform
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import corpora
from measure import Command, Run, measure, median_seconds, megabytes, middle, offline, running, stamps

ROOT = Path(__file__).resolve().parents[1]
PEERS = {"claude-code-log": "1.7.0", "claude-code-transcripts": "0.6", "agentsview": "0.46.1"}
ROUNDS = 3
Row = tuple[str, str]
"""The work, and what was measured."""


class Bench:
    def __init__(self, work: Path, scale: float, home: Path | None, mixed: Path | None, checkout: Path) -> None:
        self.work, self.scale, self.home, self.mixed = work, scale, home, mixed
        self.out, self.empty = work / "archive", work / "empty-home"
        self.empty.mkdir(parents=True, exist_ok=True)
        self.convexport = self.install("convexport", "--force-reinstall", str(checkout))
        shutil.rmtree(self.empty / ".cache", ignore_errors=True)
        self.first_build = self.build(ROOT / "fixtures/claude-code")
        """It compiles the secret scanner's rules into the scratch home, so that no later one does."""

    def install(self, name: str, *requirement: str) -> Path:
        folder = self.work / "programs" / name
        if not folder.exists():
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-qqq", *requirement], check=True)
        return folder / "bin" / name

    def corpus(self, name: str, size: float, *arguments: object) -> Path:
        return corpora.make(self.work / f"{name}-{self.scale:g}", "--megabytes", size * self.scale, *arguments)

    def build(self, home: Path, *flags: str, cold: bool = True) -> Run:
        if cold:
            shutil.rmtree(self.out, ignore_errors=True)
        return measure([self.convexport, "build", "--home", home, "--out", self.out, *flags], self.empty)

    def rebuild(self, home: Path) -> tuple[Run, list[str]]:
        """A build of the archive that is there, and the files that it wrote."""
        before, run = stamps(self.out), self.build(home, cold=False)
        return run, [path for path, stamp in stamps(self.out).items() if before.get(path) != stamp]


def peers(bench: Bench) -> Iterator[Row]:
    source, home = bench.home or bench.corpus("claude", 200, "--claude-only"), bench.work / "peer-home"
    arguments = {
        "claude-code-log": ["--all-projects", "--combined", "no"],
        "claude-code-transcripts": ["all", "--output", "site"],
        "agentsview": ["sync"],
    }
    programs = {name: bench.install(name, f"{name}=={version}") for name, version in PEERS.items()}
    rounds: defaultdict[str, list[Run]] = defaultdict(list)
    written = {}
    for _ in range(ROUNDS):  # they take turns, so that a busy spell hits all alike
        for name, program in programs.items():  # they write into the home, so each gets a copy
            shutil.rmtree(home, ignore_errors=True)
            shutil.copytree(source / ".claude/projects", home / ".claude/projects")
            size = megabytes(home)
            rounds[name].append(measure([program, *arguments[name]], home, AGENTSVIEW_NO_DAEMON="1"))
            written[name] = megabytes(home) - size
        for name, flags in (("bare", ["--no-site"]), ("whole", [])):
            rounds[name].append(bench.build(home, *flags))
            written[name] = megabytes(bench.out)
    costs = {name: _cost(each, written[name]) for name, each in rounds.items()}
    for name, version in PEERS.items():
        yield f"{name} {version}, {size:,.0f} MB", costs[name]
    yield "Cold build of the same", costs["whole"]
    yield "The same with `--no-site`", costs["bare"]
    yield "Disk, of the source's size", _disk(bench, size)
    cold, largest = middle(rounds["whole"]), corpora.sessions(home)[-1]
    yield "Nothing changed", _unchanged(bench, home, cold)
    yield (
        f"One more turn in its largest session, of {largest.stat().st_size / 1e6:.0f} MB",
        _grown(bench, home, largest, cold),
    )
    if not bench.home:
        yield from _agentsview_search(bench, programs["agentsview"], home)


def mixed(bench: Bench) -> Iterator[Row]:
    """A real history of several agents."""
    if bench.mixed:
        runs, size = [bench.build(bench.mixed) for _ in range(ROUNDS)], megabytes(bench.mixed)
        yield f"Cold build of the mixed history, {size:,.0f} MB", _cost(runs, megabytes(bench.out))
        yield "Disk, of the source's size", _disk(bench, size)
        yield "Nothing changed", _unchanged(bench, bench.mixed, middle(runs))


def _agentsview_search(bench: Bench, program: Path, home: Path) -> Iterator[Row]:
    """It searches through its server, which gets the loopback of a network of its own."""
    if not offline() or not shutil.which("ip"):
        return
    search: Command = [program, "session", "search", "quokkafied", "--include-one-shot"]
    ours: Command = [bench.convexport, "search", "quokkafied", "--out", bench.out]
    commands = [list(map(str, command)) for command in (search, ours)]
    timing = [sys.executable, "-c", f"import measure; print(*measure.median_seconds({commands}, {str(home)!r}))"]
    serve = [str(program), "serve", "--no-browser", "--no-sync", "--no-update-check"]
    script = (
        f'ip link set lo up; {shlex.join(serve)} >/dev/null 2>&1 & trap "kill $!" EXIT; sleep 5; {shlex.join(timing)}'
    )
    run = measure(["sh", "-c", script], home, PYTHONPATH=str(Path(__file__).parent), AGENTSVIEW_NO_DAEMON="1")
    theirs, own = map(float, run.output.split()[-2:])
    yield "Search for a rare word in the same", f"{own:.3f} s; agentsview with its server running {theirs:.3f} s"


def large(bench: Bench) -> Iterator[Row]:
    small, home = bench.build(bench.corpus("small", 100)), bench.corpus("large", 1000)
    cold, size = bench.build(home), megabytes(home)
    ratio = cold.seconds / small.seconds
    measured = f"{small.seconds:.1f} s to {cold.seconds:.1f} s, {ratio:.1f} times; {cold.peak_mb:,.0f} MB"
    yield "100 MB to 1 GB", measured

    yield "Disk, 1 GB", _disk(bench, size)
    yield "Nothing changed, 1 GB", _unchanged(bench, home, cold)

    folders = [home / ".claude", home / ".codex"]
    commands: list[Command] = [
        [bench.convexport, "search", "quokkafied", "--out", bench.out],
        ["rg", "quokkafied", *folders],
    ]
    own, rg = median_seconds(commands, bench.empty)
    yield "`search`, rare word, 1 GB", f"{own:.3f} s; `rg` {rg:.3f} s, all files in memory"

    found = corpora.sessions(home)
    yield "One ordinary session grew, 1 GB", _grown(bench, home, found[len(found) // 2], cold)
    yield "From a write to the search index under `watch`, 1 GB", _watched(bench, home, found[len(found) // 2 + 1])


def _disk(bench: Bench, source_mb: float) -> str:
    folders = {"`raw/`": "raw", "site": "site", "Markdown": "conversations", "talk": "talk"}
    sizes = {name: megabytes(bench.out / folder) for name, folder in folders.items()}
    return ", ".join(f"{name} {size:,.0f} MB ({size / source_mb:.0%})" for name, size in sizes.items())


def _unchanged(bench: Bench, home: Path, cold: Run) -> str:
    rebuilds = [bench.rebuild(home) for _ in range(ROUNDS)]
    run, written = middle([run for run, _ in rebuilds]), [path for _, paths in rebuilds for path in paths]
    return f"{_share(run, cold)}; {len(written)} files written"


def _grown(bench: Bench, home: Path, session: Path, cold: Run) -> str:
    with corpora.one_more_turn(session):
        run, written = bench.rebuild(home)
    return f"{_share(run, cold)}; {_kinds(written)}"


def _watched(bench: Bench, home: Path, session: Path) -> str:
    """Until the index's catalog is replaced, which comes after the pages."""
    catalog, times = bench.out / "site/search/catalog.js", []
    with running([bench.convexport, "watch", "--home", home, "--out", bench.out], bench.empty), ExitStack() as prompts:
        time.sleep(10)
        for _ in range(ROUNDS):
            time.sleep(8)  # it rests after each build
            before, start = catalog.stat().st_mtime_ns, time.perf_counter()
            prompts.enter_context(corpora.one_more_turn(session))
            while catalog.stat().st_mtime_ns == before:
                if time.perf_counter() - start > 60:
                    raise SystemExit("watch did not take up a new prompt within a minute")
                time.sleep(0.01)
            times.append(time.perf_counter() - start)
    return f"{statistics.median(times):.2f} s, with the wait for quiet"


def giant(bench: Bench) -> Iterator[Row]:
    home = bench.corpus("giant", 1, "--claude-only", "--giant", 300 * bench.scale)
    cold, session = bench.build(home), corpora.sessions(home)[-1]
    with corpora.one_more_turn(session):
        run, written = bench.rebuild(home)
    yield "One 300 MB session", f"{cold.seconds:.1f} s and {cold.peak_mb:,.0f} MB of memory"
    yield "The same, one turn longer", f"{_share(run, cold)}, and {run.peak_mb:,.0f} MB; {_kinds(written)}"


def cursor(bench: Bench) -> Iterator[Row]:
    home = bench.work / f"cursor-{bench.scale:g}"
    store = corpora.cursor_store(home, bench.corpus("small", 100), 1000 * bench.scale)
    cold = bench.build(home)
    corpora.change_one_bubble(store)
    run, written = bench.rebuild(home)
    measured = (
        f"{_share(run, cold)} of {cold.seconds:.0f} s, for {store.stat().st_size / 1e6:,.0f} MB; {_kinds(written)}"
    )
    yield "One conversation changed in a Cursor store", measured


def many(bench: Bench) -> Iterator[Row]:
    each = []
    pool = bench.corpus("tiny", 330, "--median-kb", 0.1, "--claude-only")
    for wanted in (2000, 20_000):
        home = corpora.some_of(pool, bench.work / f"{wanted}-{bench.scale:g}", int(wanted * bench.scale))
        count = len(corpora.sessions(home))
        each.append((count, bench.build(home).seconds / count * 1000))
    measured = ", ".join(f"{ms:.1f} ms at {count:,}" for count, ms in each) + f"; {each[1][1] / each[0][1]:.2f} times"
    yield "Many small conversations", measured


def awkward(bench: Bench) -> Iterator[Row]:
    """Text that makes a lexer or a redaction rule look at the same place again and again."""
    code = "".join(path.read_text("utf-8") for path in sorted(ROOT.glob("themes/default/static/*.js")))
    replies = {
        "ordinary code": f"```js\n{code[:20_000]}\n```",
        "unclosed comments": "```js\n" + "/* a\n" * 4000 + "```",
        "`password=a`": "password=a" * 100_000,
    }
    for name, reply in replies.items():
        homes = (corpora.replies(bench.work / "awkward", reply, size * bench.scale) for size in (1, 4))
        small, large = (bench.build(home).seconds for home in homes)
        yield f"One session of {name}", f"{small:.1f} s for 1 MB, {large:.1f} s for 4 MB"


def start(bench: Bench) -> Iterator[Row]:
    own, python = median_seconds(
        [[bench.convexport, "--help"], [bench.convexport.with_name("python"), "-c", "pass"]], bench.empty
    )
    measured = f"{own * 1000:.0f} ms against {python * 1000:.0f} ms, {own / python:.1f} times"
    yield "`convexport --help`", measured
    extra = bench.first_build.seconds - bench.build(ROOT / "fixtures/claude-code").seconds
    yield "Compiling the secret scanner's rules, once for a machine", f"{extra:.1f} s"


def _cost(runs: list[Run], output_mb: float) -> str:
    seconds, memory = sorted(run.seconds for run in runs), max(run.peak_mb for run in runs)
    took = f"{middle(runs).seconds:.1f} s ({seconds[0]:.1f} to {seconds[-1]:.1f})"
    return f"{took}, {memory:,.0f} MB of memory, {output_mb:,.0f} MB written"


def _share(run: Run, cold: Run) -> str:
    return f"{run.seconds:.2f} s, {run.seconds / cold.seconds:.1%}"


def _kind(path: str) -> str:
    if path.startswith("site/conversations/"):
        return "page" if path.endswith(".html") else "outline"
    starts = {"conversations/": "Markdown", "talk/": "talk", "site/search/": "index", "site/": "listing"}
    return next((kind for start, kind in starts.items() if path.startswith(start)), "raw and manifest")


def _kinds(paths: list[str]) -> str:
    return "files written: " + ", ".join(
        f"{kind} {count}" for kind, count in sorted(Counter(map(_kind, paths)).items())
    )


GROUPS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    g.__name__: g for g in (peers, mixed, large, giant, cursor, many, awkward, start)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for programs, corpora and archives; reused between runs")
    parser.add_argument("--home", type=Path, help="compare with the peers on a copy of this home's Claude Code history")
    parser.add_argument("--mixed", type=Path, help="also build this home, which holds the history of several agents")
    parser.add_argument("--checkout", type=Path, default=ROOT, help="measure this copy, such as of an earlier release")
    parser.add_argument("--only", action="append", choices=GROUPS, help="only this group of rows (repeatable)")
    parser.add_argument("--scale", type=float, default=1, help="make every corpus this many times as large")
    args = parser.parse_args()
    homes = (home and home.resolve() for home in (args.home, args.mixed))
    bench = Bench(args.work.resolve(), args.scale, *homes, args.checkout.resolve())
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, scale {args.scale:g}\n")
    print("| Work | Measured |\n|---|---|")
    for name in args.only or GROUPS:
        for work, measured in GROUPS[name](bench):
            print(f"| {work} | {measured} |", flush=True)


if __name__ == "__main__":
    main()
