"""An agent's to-do list, followed from call to call. Some tools write it whole, and some change single lines."""

import json
import re
from collections.abc import Sequence
from typing import Any, Literal

from msgspec.structs import replace

from exporter.activity import fields
from exporter.activity.actions import Action, Plan, Task, Todo

_CHECKBOX = re.compile(r"\s*(?:[-*] |\d+\. )?\[(.|[a-z_]+)\] (.*)")
_NUMBER = re.compile(r"Task #(\w+) created")
_TEXT = ("content", "step", "title", "text", "subject", "description", "task", "task_description")
_STATES: dict[str, Literal["doing", "done", "dropped"]] = {
    **dict.fromkeys(("completed", "done", "x"), "done"),
    **dict.fromkeys(("in_progress", "in-progress", "inprogress", "in progress", "-", "~"), "doing"),
    **dict.fromkeys(("cancelled", "canceled", "deleted"), "dropped"),
}


class TodoList:
    def __init__(self, tasks: Sequence[Task] = ()) -> None:
        self._tasks = list(tasks)

    def follow(self, action: Action) -> None:
        """Gives the action the list as it stood afterwards, if it touched the list."""
        given = action.rest
        if action.name in ("TaskCreate", "TaskUpdate"):
            tasks = self._with_one_changed(action) if action.took_effect else None
        elif action.name == "todo" and "op" in given:  # oh-my-pi too tells the whole list only in the result
            tasks = [task for task in map(_task, action.output.split("\n")) if task]
        elif action.name == "todo_list":
            tasks = _in_result(action.output) or _tasks(given.get("tasks"))
        else:
            # Cursor's plan brings a list, and Cline sends its own along with any call.
            key = fields.first_key(given, fields.TODOS if isinstance(action, Todo | Plan) else ("task_progress",))
            tasks = _tasks(given[key]) if key else None
            if tasks and given.get("merge"):
                tasks = self._merged(tasks)
            if key and tasks:
                action.roles[key] = "todos"
                del given[key]
        if tasks:
            action.todos = tasks
            if action.took_effect:
                self._tasks = tasks
            if isinstance(action, Todo):
                action.subject = f"{sum(task.state == 'done' for task in tasks)} of {len(tasks)} done"

    def _with_one_changed(self, action: Action) -> list[Task]:
        """Claude Code numbers its tasks, and tells a new one's number in the result."""
        given = action.rest
        if action.name == "TaskCreate":
            id = found[1] if (found := _NUMBER.match(action.output)) else str(len(self._tasks) + 1)
        else:
            id = str(given.get("taskId", ""))
        task = Task("open", fields.text(given, ("subject",)), fields.text(given, ("description",)), id)
        before = next((one for one in self._tasks if one.id == id), None)
        if "status" in given:
            task.state = _state(given["status"])
        elif before and action.name == "TaskUpdate":
            task.state = before.state
        for key in ("taskId", "subject", "description", "activeForm", "status"):
            if isinstance(given.get(key), str | int):
                action.roles[key] = "todos"
                del given[key]
        return self._merged([task])

    def _merged(self, changed: list[Task]) -> list[Task]:
        """A detail is shown once, with the call that wrote it."""
        tasks = {task.id or task.text: replace(task, detail="") for task in self._tasks}
        for task in changed:
            known = tasks.get(task.id or task.text)
            tasks[task.id or task.text] = replace(task, text=task.text or (known.text if known else f"Task {task.id}"))
        return list(tasks.values())


def list_after(done: Sequence[Action], before: Sequence[Task] = ()) -> list[Task]:
    """As these actions left it."""
    return next((action.todos for action in reversed(done) if action.todos and action.took_effect), list(before))


def _in_result(output: str) -> list[Task] | None:
    """Kiro's call names only the lines that change, and its result has the whole list."""
    try:
        return _tasks(json.loads(output)["tasks"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return None


def _tasks(given: Any) -> list[Task] | None:
    """None unless all of it is a list of tasks."""
    items = [line for line in given.split("\n") if line.strip()] if isinstance(given, str) else fields.listed(given)
    tasks = [task for task in map(_task, items) if task]
    return tasks if len(tasks) == len(items) else None


def _task(item: Any) -> Task | None:
    if isinstance(item, str) and (box := _CHECKBOX.fullmatch(item)):
        return Task(_state(box[1]), box[2].strip())
    if not isinstance(item, dict):
        return None
    text, detail, id = fields.text(item, _TEXT), fields.text(item, ("description",)), str(item.get("id", ""))
    state = _state(item.get("status") or ("done" if item.get("completed") else ""))
    return Task(state, text, "" if detail == text else detail, id) if text or id else None


def _state(word: Any) -> Literal["open", "doing", "done", "dropped"]:
    return _STATES.get(str(word).lower().removeprefix("todo_status_"), "open")
