"""Every way out obeys settings that are newer than the last build."""

import pytest

from exporter.errors import ConvexportError
from exporter.recall.replies import Replies
from tests.homes import leaks
from tests.ingest.test_leaving_out import sub_agent


@pytest.fixture(params=["excluded", "forgotten"])
def stale(machine, request):
    machine.claude("s1", "feed the giraffe", "The giraffe is fed.")
    machine.claude("s2", "my wombat problem", cwd="/home/dev/clients/wombat")
    sub_agent(machine, "s2", "the wombat task")
    machine.build(site=True)
    rules = '[redact]\nliterals = ["giraffe"]\n'
    if request.param == "excluded":
        rules += '[exclude]\nprojects = ["clients/*"]\n'
    else:
        (machine.out / "forgotten").mkdir()
        (machine.out / "forgotten" / machine.show("s2")["id"]).touch()
    machine.settings(rules, "site.local.toml")
    return machine


@pytest.mark.slow
@pytest.mark.parametrize("command", [("publish",), ("export", "dsh"), ("export", "html", "s1")])
def test_no_export_holds_what_a_new_rule_names(stale, tmp_path, command):
    (tmp_path / "shared").mkdir()
    stale.run(*command, "--to", tmp_path / "shared/it")
    assert leaks(tmp_path / "shared", "feed the")
    assert leaks(tmp_path / "shared", "giraffe") == leaks(tmp_path / "shared", "wombat") == []


@pytest.mark.slow
@pytest.mark.parametrize("command", [("publish",), ("export", "html")])
def test_naming_what_may_not_leave_is_refused_with_the_reason(stale, tmp_path, command):
    assert "excluded or forgotten" in stale.run(*command, "s2", "--to", tmp_path / "it", status=1).err
    assert not (tmp_path / "it").exists()


def test_no_mcp_reply_holds_what_a_new_rule_names(stale):
    replies = Replies(stale.out)
    texts = [replies.search("fed", 10, 0), replies.conversation("s1", 0, 0, None, "", False), replies.projects(10, 0)]
    assert "The [REDACTED:secret] is fed" in texts[0] and "The [REDACTED:secret] is fed" in texts[1]
    assert not any(word in text for text in texts for word in ("giraffe", "wombat"))
    assert "Nothing was found" in replies.search("wombat", 10, 0)
    with pytest.raises(ConvexportError, match="excluded or forgotten"):
        replies.conversation("s2", 0, 0, None, "", False)
