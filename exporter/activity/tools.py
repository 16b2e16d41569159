"""What each agent's tools do. A name that is not here is "other", whatever it sounds like."""

from typing import Literal

Kind = Literal["shell", "read", "edit", "search", "web", "plan", "todo", "question", "agent", "other"]

# Agents borrow names from each other, so a name stands only under the first that has it.
_NAMES: tuple[tuple[str, Kind, str], ...] = (
    ("Claude Code", "shell", "Bash PowerShell"),
    ("Claude Code", "read", "Read NotebookRead"),
    ("Claude Code", "edit", "Edit MultiEdit Write NotebookEdit"),
    ("Claude Code", "search", "Grep Glob LS"),
    ("Claude Code", "web", "WebFetch WebSearch"),
    ("Claude Code", "plan", "ExitPlanMode exit_plan_mode"),
    ("Claude Code", "todo", "TodoWrite TaskCreate TaskUpdate"),
    ("Claude Code", "question", "AskUserQuestion"),
    ("Claude Code", "agent", "Task Agent"),
    ("Claude", "shell", "bash_tool repl"),
    ("Claude", "edit", "artifacts str_replace str_replace_editor str_replace_based_edit_tool create_file"),
    ("ChatGPT", "shell", "python container.exec"),
    ("ChatGPT", "web", "web web.run web.search browser"),
    ("Codex", "shell", "shell shell_command local_shell exec_command write_stdin exec js_repl"),
    ("Codex", "read", "read_file view_image"),
    ("Codex", "edit", "apply_patch"),
    ("Codex", "search", "grep_files list_dir"),
    ("Codex", "web", "web_search"),
    ("Codex", "todo", "update_plan"),
    ("Codex", "question", "request_user_input"),
    ("Codex", "agent", "spawn_agent"),
    ("Cursor", "shell", "Shell run_terminal_cmd run_terminal_command_v2"),
    ("Cursor", "read", "ReadFile read_file_v2"),
    ("Cursor", "edit", "StrReplace ApplyPatch edit_file edit_file_v2 search_replace write Delete delete_file"),
    ("Cursor", "search", "grep rg grep_search codebase_search SemanticSearch file_search glob_file_search"),
    ("Cursor", "search", "list_dir_v2 ripgrep_raw_search semantic_search_full"),
    ("Cursor", "plan", "CreatePlan create_plan"),
    ("Cursor", "todo", "todo_write"),
    ("Cursor", "question", "AskQuestion ask_question"),
    ("Cursor", "agent", "task_v2"),
    ("Copilot", "shell", "run_in_terminal"),
    ("Copilot", "read", "copilot_readFile"),
    ("Copilot", "edit", "edit insert_edit_into_file replace_string_in_file multi_replace_string_in_file"),
    ("Copilot", "edit", "copilot_insertEdit copilot_replaceString copilot_multiReplaceString"),
    ("Copilot", "edit", "copilot_createFile copilot_applyPatch"),
    ("Copilot", "search", "semantic_search copilot_findFiles copilot_findTextInFiles"),
    ("Copilot", "search", "copilot_searchCodebase copilot_listDirectory"),
    ("Copilot", "web", "fetch_webpage copilot_fetchWebPage"),
    ("Copilot", "todo", "manage_todo_list"),
    ("Copilot", "question", "ask_questions vscode_askQuestions copilot_askQuestions"),
    ("Copilot", "agent", "runSubagent"),
    ("Copilot CLI", "shell", "bash powershell"),
    ("Copilot CLI", "read", "view"),
    ("Copilot CLI", "edit", "create"),
    ("Copilot CLI", "search", "glob"),
    ("Copilot CLI", "web", "web_fetch"),
    ("Copilot CLI", "todo", "update_todo"),
    ("Copilot CLI", "question", "ask_user"),
    ("Copilot CLI", "agent", "task"),
    ("Gemini CLI", "shell", "run_shell_command"),
    ("Gemini CLI", "read", "read_many_files"),
    ("Gemini CLI", "edit", "replace write_file"),
    ("Gemini CLI", "search", "search_file_content list_directory"),
    ("Gemini CLI", "web", "google_web_search"),
    ("Gemini CLI", "todo", "write_todos"),
    ("Gemini CLI", "agent", "invoke_agent delegate_to_agent"),
    ("Cline", "shell", "execute_command run_commands"),
    ("Cline", "read", "read_files"),
    ("Cline", "edit", "editor write_to_file replace_in_file"),
    ("Cline", "search", "search_files list_files list_code_definition_names search_codebase"),
    ("Cline", "web", "browser_action fetch_web_content"),
    ("Cline", "todo", "focus_chain"),
    ("Cline", "agent", "new_task use_subagents"),
    ("Roo Code", "edit", "apply_diff insert_content search_and_replace"),
    ("Roo Code", "todo", "update_todo_list"),
    ("OpenCode", "read", "read"),
    ("OpenCode", "edit", "multiedit patch"),
    ("OpenCode", "search", "list codesearch"),
    ("OpenCode", "web", "webfetch websearch"),
    ("OpenCode", "todo", "todowrite"),
    ("OpenCode", "question", "question"),
    ("Hermes", "shell", "terminal execute_code"),
    ("Hermes", "web", "web_extract browser_navigate"),
    ("Hermes", "todo", "todo"),
    ("Hermes", "question", "clarify"),
    ("Hermes", "agent", "delegate_task"),
    ("OpenClaw", "search", "find ls"),
    ("OpenClaw", "agent", "sessions_spawn"),
    ("DeepSeek Harness", "question", "ask_user_question"),
    ("DeepSeek Harness", "agent", "subagent"),
    ("Kimi", "read", "ReadMediaFile"),
    ("Kimi", "edit", "StrReplaceFile WriteFile"),
    ("Kimi", "web", "SearchWeb FetchURL"),
    ("Kimi", "todo", "SetTodoList TodoList"),
    ("Trae", "shell", "run_command RunCommand"),
    ("Trae", "read", "view_files"),
    ("Trae", "edit", "update_file edit_file_search_replace SearchReplace"),
    ("Trae", "search", "search_by_regex view_folder SearchCodebase"),
    ("Antigravity", "read", "view_file"),
    ("Antigravity", "edit", "replace_file_content multi_replace_file_content"),
    ("Antigravity", "search", "find_by_name"),
    ("Antigravity", "web", "search_web read_url_content"),
    ("Antigravity", "agent", "invoke_subagent"),
    ("oh-my-pi", "shell", "eval"),
    ("oh-my-pi", "edit", "ast_edit"),
    ("oh-my-pi", "search", "ast_grep"),
    ("oh-my-pi", "question", "ask"),
    ("Grok Build", "shell", "run_terminal_command"),
    ("Grok Build", "read", "hashline_read"),
    ("Grok Build", "edit", "hashline_edit"),
    ("Grok Build", "search", "hashline_grep"),
    ("Grok Build", "agent", "spawn_subagent"),
    ("Qwen Code", "agent", "agent"),
    ("Kilo Code", "edit", "fast_edit_file"),
    ("Factory Droid", "shell", "Execute"),
    ("Factory Droid", "edit", "Create"),
    ("Factory Droid", "web", "FetchUrl"),
    ("Factory Droid", "plan", "ExitSpecMode"),
    ("Factory Droid", "question", "AskUser"),
    ("Kiro", "shell", "execute_bash execute_cmd executeBash executePwsh runCommand"),
    ("Kiro", "read", "fs_read readFile readFiles readCode readMultipleFiles"),
    ("Kiro", "edit", "fs_write fs_append fsWrite fsAppend strReplace deleteFile"),
    ("Kiro", "search", "grepSearch fileSearch listDirectory"),
    ("Kiro", "todo", "todo_list"),
    ("Kiro", "agent", "use_subagent"),
    ("Crush", "search", "sourcegraph"),
    ("Crush", "web", "fetch agentic_fetch"),
    ("Crush", "todo", "todos"),
    ("Goose", "shell", "developer__shell"),
    ("Goose", "edit", "developer__text_editor developer__edit developer__write text_editor"),
    ("Goose", "search", "tree developer__tree"),
    ("Goose", "web", "computercontroller__web_scrape"),
    ("Goose", "todo", "todo__todo_write todo__write"),
    ("Goose", "agent", "delegate subagent__execute_task"),
    ("Zed", "edit", "streaming_edit_file delete_path"),
    ("Zed", "search", "find_path"),
    ("Mistral Vibe", "shell", "file_system.bash process.start"),
    ("Mistral Vibe", "read", "file_system.read_file"),
    ("Mistral Vibe", "edit", "file_system.edit file_system.search_replace file_system.write_file"),
    ("Mistral Vibe", "todo", "vibe.todo"),
    ("Mistral Vibe", "question", "ui.ask_user_question"),
    ("Mistral Vibe", "agent", "subagent.spawn"),
    ("Continue", "read", "read_file_range"),
    ("Continue", "edit", "create_new_file edit_existing_file single_find_and_replace multi_edit"),
    ("Continue", "search", "List Search file_glob_search codebase"),
    ("Continue", "web", "Fetch fetch_url_content"),
    ("Continue", "todo", "Checklist"),
    ("Continue", "agent", "Subagent"),
    ("Cowork", "shell", "mcp__workspace__bash"),
    ("Cowork", "web", "mcp__workspace__web_fetch"),
)
KINDS = {name: kind for _, kind, names in _NAMES for name in names.split()}

PROGRAMS = {
    **dict.fromkeys(("exec", "repl", "js_repl"), "javascript"),
    **dict.fromkeys(("python", "execute_code"), "python"),
}
"""The languages of tools that take a program instead of a command."""

REFUSALS = (
    "The user doesn't want to proceed with this tool use",  # Claude Code
    "The user doesn't want to take this action",
    "[Request interrupted by user for tool use]",
    "Permission to use ",
    "exec command rejected by user",  # Codex
    "patch rejected by user",
    "Rejected by the user",  # Cursor
    "Denied by the user",  # Copilot
    "Skipped by the user",
    "The user chose to skip the tool call",
    "The user rejected this tool call",  # Copilot CLI
    "[Operation Cancelled] Reason: User ",  # Gemini CLI
    "The user denied this operation",  # Cline and Roo Code
    "The user rejected permission to use this specific tool call",  # OpenCode
    "Error: The user rejected permission to use this specific tool call",
    "The user dismissed this question",
    "The tool call is rejected by the user",  # Kimi
    "permission check failed for ",  # Antigravity
    "Encountered error in step execution: permission check failed for ",
    "Encountered error in step execution: user denied permission",
    "Tool call denied by user",  # oh-my-pi
    "User rejected the execution",  # Grok Build
    "User cancelled the execution",
    "The user elected to avoid running ",
    "The user wants to revise the plan.",
    "Plan execution was not approved",  # Qwen Code
    "Error: Tool execution cancelled by user",  # Factory Droid
    "Tool use was denied by the user",  # Kiro
    "Tool use was cancelled by the user",
    "User denied permission",  # Crush and Antigravity
    "The user has declined to run this tool",  # Goose
    "Permission to run tool denied by user",  # Zed
    "User cancelled the operation.",  # Mistral Vibe
    "Tool execution skipped by user.",
    "switched: False\nmessage: ",
    "Permission denied by user",  # Continue
    "The user skipped the tool call.",
)
"""How the result of a call begins that the person, or a rule of theirs, did not allow."""

OPENS_PULL_REQUEST = ("create_pull_request", "create_merge_request")
"""The tools of GitHub's and GitLab's MCP servers. Each agent puts the server's name before them in its own way."""
