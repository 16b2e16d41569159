"""Finds the person's words inside tool results: what they typed when they refused a call, and their answers."""

import ast
import re
from typing import Any

from exporter.model import Message, Text, ToolCall, ToolResult
from exporter.sources.common.builder import recast
from exporter.sources.common.dig import dig_list, dig_mapping, dig_objects, dig_text, embedded, first_text
from exporter.sources.common.jsonl import as_text

_REFUSALS = (
    r"(?:The user doesn't want to |Permission for this tool use was denied).*?[Tt]he user said:\n",  # Claude Code
    r"The user rejected permission to use this specific tool call with the following feedback: ",  # OpenCode
    r"The user rejected this tool call\. User feedback: ",  # Copilot CLI
    r"The tool call is rejected by the user\. User feedback: ",  # Kimi
    r"User wants to revise the plan\..*?\n\nUser feedback: ",
    r"Plan rejected\. User feedback: ",  # Gemini CLI
    r"The user chose to keep planning; their feedback: ",  # DeepSeek Harness
    r"The user wants to revise the plan\. The user said:\n",  # Grok Build
    r"switched: False\nmessage: Staying in plan mode\. User feedback: ",  # Mistral Vibe
    r"Tool use was denied by the user\. Reason: ",  # Kiro
)
_REFUSAL = re.compile(rf"(?:Error: |ERROR: )?(?:{'|'.join(_REFUSALS)})", re.DOTALL)
_AFTERWORDS = (
    "\n\nNote: The user's next message may contain",
    "\nRevise the plan based on the feedback.",
    "\n<system-reminder>",
)
_PLAN_TOOLS = ("ExitPlanMode", "exit_plan_mode")
_QUESTION_TOOLS = (
    "AskUserQuestion", "request_user_input", "AskQuestion", "ask_question", "ask_questions", "vscode_askQuestions",
    "copilot_askQuestions", "ask_user", "question", "clarify", "ask_user_question", "ask", "AskUser",
    "ui.ask_user_question",
)  # fmt: skip
_CLARIFY = "The user wants to clarify these questions."
_ASKED_TO_CLARIFY = "Chose to talk the questions over."
_SENTENCE = re.compile(
    r'(?:User has answered your questions|Your questions have been answered): (".*)\.\sYou can now ', re.DOTALL
)
_BY_LINE = (
    ("User has provided the following answers:", r"^\*\*.*?\*\*: (.*)"),  # Qwen Code
    ("A1:", r"^A\d+: *(.*)"),  # Antigravity
    ("1. [question]", r"^\[answer\] *(.*)"),  # Factory Droid
    ("User answers:", r'^[^:\n]+: "?(.+?)"?$'),  # oh-my-pi
    ("User provided custom input:", r"(?s):\s(.*)"),
    (("User selected option ", "User provided custom answer: ", 'User answered: "'), r'(?s): "(.*)"'),  # Continue
)
"""How a result begins, and where the answers stand in it."""
_QUOTED = re.compile(r'(.*?)"(?: selected preview:.*?)?(?: user notes: (.*))?', re.DOTALL)
_FIELDS = ("answers", "answer", "user_response", "selected", "selectedOptionIds", "custom", "freeText", "freeformText")
_NO_ANSWERS = ("Unanswered", "No answer provided", "The user did not provide a response", "[user did not respond")


def with_answers(messages: list[Message]) -> list[Message]:
    """Each such result is followed by a `user` message. The messages have their keys, so none of those moves."""
    calls: dict[str, ToolCall] = {}
    found: list[Message] = []
    said_since_reply: set[str] = set()
    for index, message in enumerate(messages):
        found.append(message)
        if message.role == "assistant":
            calls.update((block.call_id, block) for block in message.blocks if isinstance(block, ToolCall))
            said_since_reply.clear()
        for number, block in enumerate(message.blocks):
            if not isinstance(block, ToolResult):
                continue
            call = calls.get(block.call_id) or ToolCall("", "", {})
            kind, words = "refusal", _refusal(call, block)
            if words in said_since_reply:  # one refusal can answer several calls
                continue
            if not words and call.name in _QUESTION_TOOLS and not block.is_error and not _told_nearby(messages, index):
                kind, words = "answer", answer_text(_answers(call, block.text))
            if words:
                said_since_reply.add(words)
                key = f"{message.key}:{kind}{number or ''}"
                said = Message("user", [Text(words)], message.time, key, kind=kind, rewound=message.rewound)
                if words == _ASKED_TO_CLARIFY:
                    recast(said, "notification")
                found.append(said)
    return found


def answer_text(answers: Any) -> str:
    """What was chosen or typed, a line for each question."""
    lines = (", ".join(_chosen(answer)) for answer in (answers.values() if isinstance(answers, dict) else answers))
    return "\n".join(line for line in lines if line and not line.startswith(_NO_ANSWERS))


def _told_nearby(messages: list[Message], index: int) -> bool:
    """Copilot Chat also records the form in which the person answered, next to the call."""
    return any(message.kind == "answer" for message in messages[max(0, index - 3) : index + 3])


def _refusal(call: ToolCall, result: ToolResult) -> str:
    """A file that was read can hold the same sentence, but then the call did not fail."""
    if not (result.is_error or call.name in _PLAN_TOOLS) or not (opening := _REFUSAL.match(result.text)):
        return ""
    words = result.text[opening.end() :]
    for afterword in _AFTERWORDS:
        words = words.partition(afterword)[0]
    if words.startswith(_CLARIFY):  # the program wrote all of it for a click, but for the answers given so far
        return "\n".join(re.findall(r"^  Answer: (.*)", words, re.MULTILINE)) or _ASKED_TO_CLARIFY
    return words.strip()


def _answers(call: ToolCall, text: str) -> Any:
    if sentence := _SENTENCE.match(text):  # Claude Code and OpenCode
        return _in_sentence(call, sentence[1])
    for opening, pattern in _BY_LINE:
        if text.startswith(opening):
            return re.findall(pattern, text, re.MULTILINE)
    if call.name == "question" and text.startswith(("Q1: ", "User ")):  # Crush, which records the ids of choices
        told = re.findall(r"^User (?:answered|selected|provided): (.*)", text, re.MULTILINE)
        offered = (c for asked in dig_objects(call.input, "questions") for c in dig_objects(asked, "choices"))
        names = {dig_text(choice, "id"): dig_text(choice, "label") for choice in offered}
        return [[names.get(str(id), id) for id in dig_list(embedded(one))] or one for one in told]
    if text.startswith("answers: [{"):  # Mistral Vibe prints Python's values
        return _python_value(text.partition("\n")[0].removeprefix("answers: "))
    if text.startswith(("User selected: ", "User responded: ")):  # Copilot CLI, which may say it twice
        return [re.split(r"(?:\A|\n\n)User (?:selected|responded): ", text)[1]]
    if text.startswith("User questions responses:"):  # Cursor
        pieces = re.split(r"\nQuestion ([^:\n]+): ", text)
        return [_labelled(call, id, answer) for id, answer in zip(pieces[1::2], pieces[2::2], strict=True)]
    value = embedded(text.removeprefix("User has answered.\n"))
    if not isinstance(value, dict):  # Cline passes the answer on as it is
        return [text] if call.name == "ask_question" and "question" in call.input else []
    value = dig_mapping(value, "success") or value
    for answer in dig_objects(value, "answers"):
        labels = _labels(call, dig_text(answer, "questionId"))
        answer["selectedOptionIds"] = [labels.get(str(id), id) for id in dig_list(answer, "selectedOptionIds")]
    return dig_mapping(value, "answers") or dig_list(value, "answers") or dig_list(value, "responses") or [value]


def _python_value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return []


def _in_sentence(call: ToolCall, pairs: str) -> list[Any]:
    """`"question"="answer", …`, in which nothing is escaped."""
    questions = [re.escape(dig_text(asked, "question")) for asked in dig_objects(call.input, "questions")]
    _, *answers = re.split(rf'(?:\A|, )"(?:{"|".join(questions)})"="', pairs)
    answers = answers or re.split(r'(?:\A|, )"[^\n]*?"="', pairs)[1:]
    return [list(quoted.groups()) if (quoted := _QUOTED.fullmatch(answer)) else answer for answer in answers]


def _labelled(call: ToolCall, question: str, answer: str) -> list[str]:
    if not answer.startswith("Selected option(s) "):
        return [answer]
    return [_labels(call, question).get(id, id) for id in answer.removeprefix("Selected option(s) ").split(", ")]


def _labels(call: ToolCall, question: str) -> dict[str, str]:
    """Cursor records the ids of the options that were chosen."""
    asked = next((one for one in dig_objects(call.input, "questions") if one.get("id") == question), {})
    return {dig_text(option, "id"): first_text(option, "label", "id") for option in dig_objects(asked, "options")}


def _chosen(answer: Any) -> list[str]:
    if isinstance(answer, dict):
        answer = [answer.get(field) for field in _FIELDS]
    if isinstance(answer, list):
        return [text for inner in answer for text in _chosen(inner)]
    text = as_text(answer).removeprefix("user_note: ").strip()  # Codex marks what was typed beside a choice
    return [text] if text else []
