"""Tells the files that an agent writes for itself from changes to the project."""

import re

_OF_AN_AGENT = re.compile(
    r"/\.(?:claude|cursor|codex|kimi|kimi-code|qwen|opencode|windsurf)/plans/|/opencode/plans/"
    r"|/\.claude/(?:projects|todos|tasks)/|/\.codex/(?:memories|tmp)/|/\.copilot/session-state/|/\.factory/specs/"
    r"|/\.gemini/(?:tmp|antigravity[\w-]*/brain)/|/claude[^/]*/.*/scratchpad/"
)
_TEMPORARY = re.compile(
    r"(?:(?:/private)?(?:/var)?/tmp|(?:/private)?/var/folders/[^/]+/[^/]+/T|.*/AppData/Local/Temp|\$\{?TMPDIR\}?)/(.*)"
)


def is_scratch(path: str, root: str | None) -> bool:
    """A folder in the system's temporary folder may be a checkout, so only loose files there count as scratch."""
    path, root = path.replace("\\", "/"), (root or "").replace("\\", "/").rstrip("/")
    if own := _OF_AN_AGENT.search(path):
        return len(root) < own.end() - 1 or not path.startswith(root + "/")  # unless it was set to work there
    temporary = _TEMPORARY.match(path)
    is_loose = temporary is not None and ("/" not in temporary[1] or re.match(r"claude(?:-\d+)?/", temporary[1]))
    return bool(is_loose) and not (root and path.startswith(root + "/"))
