"""The field names by which agents' tool inputs are recognised, whatever the tool is called."""

SHELL_FIELDS = ("command", "cmd")
PATH_FIELDS = (
    "file_path",
    "filePath",
    "path",
    "absolute_path",
    "target_file",
    "targetFile",
    "notebook_path",
    "relativeWorkspacePath",
    "relative_workspace_path",
)
PATCH_FIELDS = ("patch", "diff", "unified_diff", "patchText")
EDIT_PAIRS = (
    ("old_string", "new_string"),
    ("oldString", "newString"),
    ("old_str", "new_str"),
    ("old_text", "new_text"),
    ("oldText", "newText"),
    ("old", "new"),
    ("search", "replace"),
)
