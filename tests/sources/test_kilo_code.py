import shutil

from exporter.model import conversation_id
from exporter.sources.kilo_code import SOURCE
from tests.homes import Machine
from tests.sources.homes import fixture_home, read_fixture
from tests.support import read_home, said

TASK = ".config/Code/User/globalStorage/kilocode.kilo-code/tasks/prices"
WHOLE = ["Price the loaves", "And the rolls?"]


def test_sessions_and_tasks_of_editor_and_cli_are_found(tmp_path):
    found = read_fixture("kilo-code", tmp_path)
    assert {c.native_id: c.cwd for c in found.conversations} == dict.fromkeys(
        ("ses_buns", "prices", "hours"), "/home/ana/bakery"
    )
    assert (said(found["prices"], "user"), len(found.memories)) == (WHOLE, 1)
    assert found["prices"].details["resume"] == "kilo --session ses_migrated_1"


def test_a_task_that_is_imported_between_two_builds_stands_once(tmp_path):
    machine, database = Machine(tmp_path), fixture_home("kilo-code", tmp_path) / ".local/share/kilo/kilo.db"
    database.rename(tmp_path / "later.db")
    machine.build()
    (tmp_path / "later.db").rename(database)
    machine.build()
    shutil.rmtree(machine.home / TASK)
    machine.build()
    assert len(machine.items()) == 3
    assert machine.texts(conversation_id("kilo-code", "prices")) == [WHOLE[0], "Four each.", WHOLE[1], "One each."]


def test_an_import_whose_task_is_gone_tells_all_of_it(tmp_path):
    shutil.rmtree(fixture_home("kilo-code", tmp_path) / TASK)
    prices = read_home(SOURCE, tmp_path / "home")["prices"]
    assert (said(prices, "user"), {m.model for m in prices.messages}) == (WHOLE, {None, "kilo-auto"})


def test_a_task_imported_from_roo_code_stands_once_after_roo_code_is_removed(tmp_path):
    machine, home = Machine(tmp_path), fixture_home("kilo-code", tmp_path)
    roo = (home / TASK).parents[1].rename((home / TASK).parents[2] / "rooveterinaryinc.roo-cline")
    machine.build()
    shutil.rmtree(roo)
    machine.build()
    assert machine.texts(conversation_id("kilo-code", "prices")) == [WHOLE[1], "One each."]


def test_of_a_task_that_roo_code_still_has_only_the_continuation_is_kilos(tmp_path):
    home = fixture_home("kilo-code", tmp_path)
    (home / TASK).parents[1].rename((home / TASK).parents[2] / "rooveterinaryinc.roo-cline")
    prices = read_home(SOURCE, home)["prices"]
    assert (said(prices, "user"), prices.forked_from) == (WHOLE[1:], conversation_id("roo-code", "prices"))
