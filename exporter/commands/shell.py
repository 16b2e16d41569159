"""Commands as text, for a person or an agent to run."""

import os
import shlex


def command_line(words: list[str]) -> str:
    if os.name != "nt":
        return shlex.join(words)
    import subprocess  # it would slow every search down

    return subprocess.list2cmdline(words)
