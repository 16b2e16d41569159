"""Commands as text, for a person or an agent to run."""

import os
import shlex
import subprocess


def command_line(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
