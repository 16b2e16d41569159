"""What `setup` would do in a home. Nothing here writes."""

import os
import shutil
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

from msgspec import Struct

from exporter.archive import runs
from exporter.archive.repository import without_password
from exporter.commands.setup import agents, jobs, pieces
from exporter.commands.setup.pieces import Piece
from exporter.commands.setup.record import Job, Record
from exporter.commands.sync.git import Git
from exporter.errors import ConvexportError
from exporter.files import absolute
from exporter.projects.checkouts import may_look_at
from exporter.sources import registry
from exporter.sources.common.home import Home


class Plan(Struct, kw_only=True):
    home: Home
    archive: Path
    job: Job
    new_remote: str | None
    syncs: bool
    builds: bool
    has_mcp: bool
    starts_job: bool = False
    pieces: list[Piece] = []
    left_alone: list[tuple[Piece, str]] = []
    """With the reason."""
    obstacles: list[str] = []
    """What will keep the job from working, as sentences."""

    @property
    def is_empty(self) -> bool:
        return not (self.builds or self.starts_job or self.pieces)


def plan_for(home: Home, archive: Path, remote: str | None) -> Plan:
    if not f"{home.path}{archive}".isprintable():
        raise ConvexportError(f"a job can't name the folder {str(archive)!r}. Choose another with --out.")
    record, program, system = Record.read(home.path), _program(), jobs.system_here(home)
    has_remote = bool((archive / ".git").exists() and Git(archive).maybe("remote"))
    new_remote = _new_remote(archive, remote) if remote else None
    syncs = has_remote or bool(new_remote)
    command = [*_without_a_window(program), "watch", "--background", "--out", str(archive)]
    command += ["--sync"] * syncs + ["--home", str(home.path)] * home.confined
    file = jobs.SYSTEMS[system].file(home)
    plan = Plan(
        home=home,
        archive=archive,
        job=Job(system, str(file), command, follows_upgrades=True),
        new_remote=new_remote,
        syncs=syncs,
        builds=bool(new_remote) or not runs.last(archive, "build").succeeded,
        has_mcp=find_spec("mcp") is not None,
    )
    job = Piece(f"a background job ({system})", file, jobs.SYSTEMS[system].text(command, _variables(home, syncs), home))
    if system == "launchd":
        plan.obstacles = jobs.Launchd.obstacles(home, [Path(__file__), Path(command[0]), archive])
    servers = agents.servers(home, [*program, "mcp", "--out", str(archive)]) if plan.has_mcp else []
    for piece in (job, *servers, *agents.skills(home, program, archive), *agents.dsh_plugin(home, program, archive)):
        try:
            if not may_look_at(piece.path, home):
                raise ValueError("it is a link that leads out of the home")
            if pieces.is_missing(piece, record):
                plan.pieces.append(piece)
        except (ValueError, OSError) as error:
            plan.left_alone.append((piece, str(error)))
    is_running = record.job and record.job.registered and record.job.follows_upgrades and job not in plan.pieces
    plan.starts_job = not home.confined and not is_running and all(job != piece for piece, _ in plan.left_alone)
    return plan


def _new_remote(archive: Path, url: str) -> str | None:
    """None if the archive has it already."""
    if not shutil.which("git"):
        raise ConvexportError("--remote needs the git program, which is not on the PATH.")
    url = str(absolute(url)) if os.path.exists(url) else url
    old = Git(archive).maybe("config", "remote.origin.url") if (archive / ".git").exists() else None
    if old and old != url:
        raise ConvexportError(
            f"{archive} already pushes to {without_password(old)}. To change that, run `git remote set-url` there."
        )
    return None if old else url


def _program() -> list[str]:
    """By full path. `-P` keeps Python from importing out of the project in which an agent starts it."""
    script = shutil.which("convexport", path=sysconfig.get_path("scripts"))
    return [os.path.abspath(script)] if script else [sys.executable, "-P", "-m", "convexport"]


def _without_a_window(program: list[str]) -> list[str]:
    quiet = Path(sys.executable).with_name("pythonw.exe")
    return [str(quiet), "-P", "-m", "convexport"] if quiet.exists() else program


def _variables(home: Home, syncs: bool) -> dict[str, str]:
    """A job lacks the shell's variables. It needs those that lead to an agent's folder, and a way to git."""

    def places(variables: dict[str, str]) -> list[Path]:
        other = Home(home.path, variables, home.confined)
        return [place for source in registry.all_sources().values() for place in source.locations(other)]

    usual = places({})
    found = {n: v for n, v in sorted(home.variables.items()) if v.isprintable() and places({n: v}) != usual}
    if syncs and (git := shutil.which("git")):
        found["PATH"] = os.pathsep.join(dict.fromkeys([os.path.dirname(git), "/usr/local/bin", "/usr/bin", "/bin"]))
    return found
