import re

from exporter.model import Message, Text
from tests.site.support import TIME, Shelf, talk, used, user
from tests.support import run


def test_a_sub_agents_work_is_on_its_parents_page_and_in_the_report_but_not_in_its_item(tmp_path):
    url, parent = "https://github.com/acme/shop/pull/12", talk("a", user("Get it done", time=TIME), cwd="/work")
    work = used("Write", {"file_path": "/work/gate.py", "content": "x"}, "", "1")
    work += used("Bash", {"command": "git commit -a"}, "[main 1a2b3c4] Mend the gate", "2")
    work += used("Bash", {"command": "gh pr create --title 'A <new> gate'"}, url, "3")
    child = talk("b", user("Mend it", time=TIME), *work, cwd="/work", parent=parent.id)
    shelf = Shelf(tmp_path, parent, child).build()
    outcome = re.search(r'(?s)<section class="outcome".*?</section>', shelf.html(parent))[0]
    links = re.findall(rf'href="{child.id}.html#[^"]+">(.*?)</a>', outcome)
    assert links == ["gate.py", "1a2b3c4", "A &lt;new&gt; gate"]
    assert "Mend the gate" in run("report", "--since", "2026-03-01", "--out", tmp_path).out
    items = {item["id"]: item for item in run("list", "--json", "--out", tmp_path).json["items"]}
    facts = [[items[one.id][name] for name in ("files", "commits", "pull_requests")] for one in (parent, child)]
    assert facts == [[[], [], []], [["gate.py"], ["1a2b3c4"], [url]]]


def test_a_command_that_the_person_typed_is_talk_and_its_output_is_not(tmp_path):
    typed = talk("a", user("Look"), Message("event", [Text("! make water\nno hose")], kind="command"))
    shelf = Shelf(tmp_path, typed).build()
    said = run("show", typed.id, "--talk", "--out", tmp_path).out
    assert "make water" in said and "no hose" not in said
    assert "no hose" in shelf.html(typed)
