"""The background job, as each system wants it: one file, and the commands that start and stop it."""

import getpass
import os
import plistlib
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Protocol
from xml.sax.saxutils import escape

from exporter.archive.runs import end_job
from exporter.commands.setup.forms import NAME, with_line
from exporter.commands.setup.record import FOLDER
from exporter.errors import ConvexportError
from exporter.sources.common.home import Home

_PURPOSE = "Archive the history of coding agents"


class System(Protocol):
    def file(self, home: Home) -> Path: ...
    def text(self, command: list[str], variables: dict[str, str], home: Home) -> str: ...
    def start(self, file: Path, archive: Path) -> None: ...
    def stop(self, archive: Path) -> None: ...


class Systemd:
    def file(self, home: Home) -> Path:
        return (home.variable("XDG_CONFIG_HOME") or home.path / ".config") / f"systemd/user/{NAME}.service"

    def text(self, command: list[str], variables: dict[str, str], home: Home) -> str:
        words = [command[0], *(word.replace("$", "$$") for word in command[1:])]
        lines = ["[Unit]", f"Description={_PURPOSE}", "", "[Service]", f"ExecStart={' '.join(map(self._word, words))}"]
        lines += [f"Environment={self._word(f'{name}={value}')}" for name, value in variables.items()]
        lines += ["Restart=always", "RestartSec=60", "Nice=10", "", "[Install]", "WantedBy=default.target", ""]
        return "\n".join(lines)

    def start(self, file: Path, archive: Path) -> None:
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", file.name)
        _run("systemctl", "--user", "restart", file.name)

    def stop(self, archive: Path) -> None:
        _run("systemctl", "--user", "disable", "--now", f"{NAME}.service")

    @staticmethod
    def _word(word: str) -> str:
        return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


class Launchd:
    _LABEL = f"local.{NAME}"
    _GUARDED = ("Documents", "Desktop", "Downloads", "Library/Mobile Documents", "Library/CloudStorage")
    _PAUSES = (0.5, 1, 2, 4, 8, 8)
    ERRORS = f"Library/Logs/{NAME}.log"
    """What the job says before it can open its own log."""

    def file(self, home: Home) -> Path:
        return home.path / f"Library/LaunchAgents/{self._LABEL}.plist"

    def text(self, command: list[str], variables: dict[str, str], home: Home) -> str:
        job = {"Label": self._LABEL, "ProgramArguments": command, "EnvironmentVariables": variables}
        job["StandardErrorPath"] = str(home.path / self.ERRORS)
        return plistlib.dumps(job | {"RunAtLoad": True, "KeepAlive": True, "ThrottleInterval": 60, "Nice": 10}).decode()

    def start(self, file: Path, archive: Path) -> None:
        """`bootout` returns before the old job has gone, and until then `bootstrap` fails with error 5."""
        self.stop(archive)
        command = ("launchctl", "bootstrap", f"gui/{os.getuid()}", str(file))
        for pause in self._PAUSES:
            with suppress(ConvexportError):
                _run(*command)
                return
            time.sleep(pause)
        _run(*command)

    def stop(self, archive: Path) -> None:
        _run("launchctl", "bootout", f"gui/{os.getuid()}/{self._LABEL}", may_fail=True)  # it may not be loaded

    @classmethod
    def obstacles(cls, home: Home, paths: list[Path]) -> list[str]:
        """macOS refuses a background job these folders, and does not ask the user."""
        folders = [*(home.path.resolve() / name for name in cls._GUARDED), Path("/Volumes")]
        guarded = {folder: path for path in paths for folder in folders if path.resolve().is_relative_to(folder)}
        return [
            f"macOS keeps background jobs out of {folder}, where {path} lies. The job fails until you move that "
            f"elsewhere and run `convexport setup` again, or give {os.path.realpath(sys.executable)} Full Disk Access "
            f"in System Settings. Its errors go to {home.path / cls.ERRORS}."
            for folder, path in guarded.items()
        ]


class TaskScheduler:
    """It tries every five minutes, since `RestartOnFailure` covers only a task that could not be started."""

    def file(self, home: Home) -> Path:
        return home.path / FOLDER / "task.xml"

    def text(self, command: list[str], variables: dict[str, str], home: Home) -> str:
        """A task has the user's own variables. In ASCII, since schtasks takes no UTF-8."""
        user = escape("\\".join(filter(None, [os.environ.get("USERDOMAIN"), getpass.getuser()])))
        text = f"""<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>{_PURPOSE}</Description></RegistrationInfo>
  <Triggers>
    <LogonTrigger><UserId>{user}</UserId></LogonTrigger>
    <TimeTrigger>
      <Repetition><Interval>PT5M</Interval></Repetition>
      <StartBoundary>2020-01-01T00:00:00</StartBoundary>
    </TimeTrigger>
  </Triggers>
  <Principals><Principal id="Author"><LogonType>InteractiveToken</LogonType></Principal></Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <RestartOnFailure><Interval>PT1M</Interval><Count>10</Count></RestartOnFailure>
  </Settings>
  <Actions Context="Author">
    <Exec>
      <Command>{escape(command[0])}</Command>
      <Arguments>{escape(subprocess.list2cmdline(command[1:]))}</Arguments>
    </Exec>
  </Actions>
</Task>
"""
        return text.encode("ascii", "xmlcharrefreplace").decode()

    def start(self, file: Path, archive: Path) -> None:
        _run("schtasks", "/End", "/TN", NAME, may_fail=True)
        _run("schtasks", "/Create", "/F", "/TN", NAME, "/XML", str(file))
        _run("schtasks", "/Run", "/TN", NAME)

    def stop(self, archive: Path) -> None:
        _run("schtasks", "/End", "/TN", NAME, may_fail=True)
        _run("schtasks", "/Delete", "/F", "/TN", NAME)


class Cron:
    """It tries every five minutes, and `watch --background` ends at once while another is running."""

    def file(self, home: Home) -> Path:
        return home.path / FOLDER / "crontab"

    def text(self, command: list[str], variables: dict[str, str], home: Home) -> str:
        words = ["env", *(f"{name}={value}" for name, value in variables.items()), *command]
        # cron reads % as a line end. Outside the quotes, the backslash is dropped whether or not cron passes it on.
        return "*/5 * * * * " + " ".join("\\%".join(map(shlex.quote, word.split("%"))) for word in words) + "\n"

    def start(self, file: Path, archive: Path) -> None:
        _run("crontab", "-", text=with_line(self._table(), file.read_text("utf-8").strip()))
        end_job(archive)

    def stop(self, archive: Path) -> None:
        _run("crontab", "-", text=with_line(self._table(), None))
        end_job(archive)

    @staticmethod
    def _table() -> str:
        try:
            return _run("crontab", "-l")
        except ConvexportError as error:
            if any(words in str(error) for words in ("no crontab", "No such file")):
                return ""
            raise  # writing now would wipe the user's other lines


SYSTEMS: dict[str, System] = {
    "systemd": Systemd(),
    "launchd": Launchd(),
    "Task Scheduler": TaskScheduler(),
    "cron": Cron(),
}


def system_here(home: Home) -> str:
    """For a home that was given with `--home`, it asks no program."""
    if usual := {"darwin": "launchd", "win32": "Task Scheduler"}.get(sys.platform):
        return usual
    if shutil.which("systemctl") and (home.confined or _run("systemctl", "--user", "show-environment", may_fail=True)):
        return "systemd"
    return "cron"


def _run(*command: str, text: str = "", may_fail: bool = False) -> str:
    if not shutil.which(command[0]):
        raise ConvexportError(f"{command[0]} is not on the PATH")
    done = subprocess.run(command, input=os.fsencode(text), capture_output=True, env=os.environ | {"LC_ALL": "C"})
    if done.returncode and not may_fail:
        raise ConvexportError(f"`{' '.join(command)}` failed: {done.stderr.decode(errors='replace').strip()}")
    return "" if done.returncode else os.fsdecode(done.stdout)
