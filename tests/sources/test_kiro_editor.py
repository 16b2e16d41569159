"""The sessions of Kiro's editor before 1.0."""

import json

from exporter.sources.kiro import SOURCE
from tests.support import read_home, said

STORAGE = ".config/Kiro/User/globalStorage/kiro.kiroagent"
EXECUTIONS = f"{STORAGE}/{'a' * 32}/414d1636299d2b9e4ce7e17fb11f63e9"


def write_session(machine):
    history = [
        {"message": {"role": "user", "id": "u1", "content": [{"type": "text", "text": "Oil the gate"}]}},
        {"message": {"role": "assistant", "id": "a1", "content": "On it."}, "executionId": "e1"},
    ]
    session = {"title": "New Session", "workspaceDirectory": "/work/gate", "history": history}
    machine.write(f"{STORAGE}/workspace-sessions/w/s1.json", json.dumps(session))


def write_execution(machine, id, *actions):
    execution = {"executionId": id, "chatSessionId": "s1", "startTime": 1772359200000, "actions": actions}
    machine.write(f"{EXECUTIONS}/{id}", json.dumps(execution))


def say(words):
    return {"actionType": "say", "output": {"message": words}}


def test_a_reply_is_its_executions_words_and_calls_once_that_is_written(machine):
    write_session(machine)
    machine.build()
    edit = {"file": "gate.py", "originalContent": "dry\n", "modifiedContent": "oiled\n"}
    run = {"actionType": "runCommand", "input": {"command": "make"}, "output": {"output": "squeak", "exitCode": 2}}
    write_execution(
        machine, "e1", {"actionType": "replace", "actionState": "Accepted", "input": edit}, run, say("Oiled.")
    )
    machine.build()
    (item,) = machine.items()
    blocks = [block for message in machine.show("s1")["messages"] for block in message["blocks"]]
    assert (item["title"], item["files"]) == ("Oil the gate", ["gate.py"])
    assert [b["text"] for b in blocks if b.get("text")] == ["Oil the gate", "squeak", "Oiled."]
    assert [b["text"] for b in blocks if b.get("is_error")] == ["squeak"]


def test_a_reply_that_a_spec_agent_gave_is_followed(machine):
    write_session(machine)
    write_execution(machine, "e1", {"actionType": "specAgent", "output": {"executionId": "e2"}})
    write_execution(machine, "e2", say("The spec is written."))
    assert said(read_home(SOURCE, machine.home).one, "assistant") == ["The spec is written."]


def test_of_a_chat_file_only_the_last_turn_is_the_reply(machine):
    write_session(machine)
    turns = [("human", "# System Prompt"), ("bot", "Earlier."), ("human", "Oil the gate"), ("bot", "Oiled.")]
    chat = [{"role": role, "content": text} for role, text in turns]
    machine.write(f"{STORAGE}/{'a' * 32}/1.chat", json.dumps({"executionId": "e1", "chat": chat}))
    found = read_home(SOURCE, machine.home).one
    assert (said(found, "user"), said(found, "assistant")) == (["Oil the gate"], ["Oiled."])
