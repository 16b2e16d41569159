import os

import pytest

from exporter.share import host_limits
from tests.homes import leaks
from tests.ingest.test_leaving_out import sub_agent, with_picture
from tests.support import tree

pytestmark = pytest.mark.slow


@pytest.fixture
def built(machine):
    text = "jdoe42 ran /home/jdoe42/code/shop/run.sh for the giraffe"
    with_picture(machine, "s1", text, cwd="/home/jdoe42/code/shop")
    sub_agent(machine, "s1", "the okapi task")
    with_picture(machine, "s2", "my wombat problem", b"\x89PNG wombat", cwd="/home/jdoe42/clients/wombat")
    machine.write("code/shop/CLAUDE.md", "The ibex rule.")
    machine.write(".claude/CLAUDE.md", "My wombat rule.")
    machine.settings('[site]\nrepository = "https://example.com/wombat"\n')
    machine.build(site=True)
    return machine


@pytest.mark.parametrize("choice", [("--project", "shop"), ("s1",)])
def test_only_what_is_chosen_is_published_and_it_is_masked(built, tmp_path, choice):
    site, other = tmp_path / "public", built.show("s2")["id"]
    assert "Left out 1 image" in built.run("publish", "--to", site, *choice).out
    for word in ("wombat", other, "jdoe42", "laptop", "private picture"):
        assert leaks(site, word) == []
    for word in ("giraffe", "okapi"):
        assert {path.split("/")[0] for path in leaks(site, word)} >= {"conversations", "search"}
    assert leaks(site, "user ran ~/code/shop/run.sh")
    assert bool(leaks(site, "ibex")) == ("--project" in choice)


def test_publish_ends_by_saying_what_it_masked_and_left_out(machine, tmp_path):
    machine.name = "Okapi-Box"
    machine.claude("s1", "hello", "on okapi-box, jdoe42 ran /home/jdoe42/a and /home/zed/b", cwd="/home/jdoe42/shop")
    machine.claude("s2", "not this")
    machine.build()
    out = machine.run("publish", "--to", tmp_path / "public", "s1").out
    assert leaks(tmp_path / "public", "okapi") == [] and leaks(tmp_path / "public", "on host, user ran ~/a")
    for words in (
        "homes in 2 places",
        "logins in 1 place",
        "hosts in 1 place",
        "/home/zed",
        "1 conversation or memory",
    ):
        assert words in out


def test_images_come_only_when_asked(built, tmp_path):
    built.run("publish", "--to", tmp_path / "public", "s1", "--images")
    assert leaks(tmp_path / "public", "private picture") and not leaks(tmp_path / "public", "wombat")


def test_a_rule_newer_than_the_build_counts(built, tmp_path):
    built.settings('[redact]\nliterals = ["giraffe"]\n[exclude]\nprojects = ["clients/*"]\n', "site.local.toml")
    built.run("publish", "--to", tmp_path / "public")
    assert leaks(tmp_path / "public", "giraffe") == leaks(tmp_path / "public", "wombat") == []


def test_publishing_again_removes_what_it_wrote_and_nothing_else(built, tmp_path):
    site = tmp_path / "public"
    built.run("publish", "--to", site, "s2")
    (site / "conversations/mine.txt").write_text("mine")
    (tmp_path / "outside").write_text("mine")
    with (site / ".convexport-published").open("a") as listing:
        listing.write("../outside\n")
    built.run("publish", "--to", site, "s1")
    assert leaks(site, "wombat") == []
    assert (site / "conversations/mine.txt").exists() and (tmp_path / "outside").exists()


@pytest.mark.parametrize("folder", ["home", "archive", "archive/site", "archive/conversations/new"])
def test_a_folder_that_it_did_not_make_is_refused_untouched(built, tmp_path, folder):
    before = tree(tmp_path)
    assert "folder" in built.run("publish", "--to", tmp_path / folder, "s1", status=1).err
    assert tree(tmp_path) == before


def test_a_single_page_is_masked_too(built, tmp_path):
    built.run("export", "html", "s1", "--to", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "user ran ~/code/shop/run.sh" in page
    assert not any(word in page for word in ("jdoe42", "wombat", "data:image/png"))


def test_a_theme_in_the_home_serves_both_build_and_publish(machine, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(machine.home))
    machine.write("mine/static/extra.css", "p { color: teal }")
    machine.claude("s1", "hello")
    machine.settings('[site]\ntheme = "~/mine"\n')
    machine.build(site=True)
    machine.run("publish", "--to", tmp_path / "public")
    assert leaks(machine.out / "site", "teal") and leaks(tmp_path / "public", "teal")


def test_a_literal_in_the_sites_title_is_hidden(built, tmp_path):
    built.settings('[site]\ntitle = "Work for Acme Bank"\n')
    built.settings('[redact]\nliterals = ["Acme Bank"]\n', "site.local.toml")
    built.run("publish", "--to", tmp_path / "public", "s1")
    assert leaks(tmp_path / "public", "Work for") and leaks(tmp_path / "public", "Acme Bank") == []


@pytest.mark.parametrize("how", ["forget", "exclude", "exclude and build"])
@pytest.mark.parametrize("by_own_id", [False, True])
def test_the_same_command_takes_down_what_has_since_left_the_archive(built, tmp_path, how, by_own_id):
    site, name = tmp_path / "public", "s2" if by_own_id else built.show("s2")["id"][:8]
    built.run("publish", "--to", site, name, "s1")
    if how == "forget":
        built.run("forget", name, "--yes")
    else:
        built.settings('[exclude]\nprojects = ["clients/*"]\n')
    if how == "exclude and build":
        built.build()
    assert f"{name} is forgotten or excluded" in built.run("publish", "--to", site, name, "s1").err
    assert leaks(site, "wombat") == [] and leaks(site, "giraffe")


def test_when_all_that_was_named_is_gone_nothing_else_takes_its_place(built, tmp_path):
    site = tmp_path / "public"
    built.run("publish", "--to", site, "--project", "clients/wombat")
    built.settings('[exclude]\nprojects = ["clients/*"]\n')
    built.build()
    built.run("publish", "--to", site, "--project", "clients/wombat")
    assert leaks(site, "wombat") == leaks(site, "giraffe") == []


def test_a_mistyped_id_changes_nothing_and_says_so(built, tmp_path):
    site = tmp_path / "public"
    built.run("publish", "--to", site, "s1")
    before = tree(site)
    assert "still shows all that it did" in built.run("publish", "--to", site, "zz", status=1).err
    assert tree(site) == before


@pytest.mark.parametrize("flags", [(), ("--lock",)])
def test_publishing_again_names_the_new_conversations(built, tmp_path, monkeypatch, flags):
    monkeypatch.setenv("CONVEXPORT_PASSPHRASE", "five unrelated words: kiln otter plaid")
    assert "New since" not in built.run("publish", "--to", tmp_path / "public", "s2", *flags).out
    told = built.run("publish", "--to", tmp_path / "public", *flags).out
    assert built.show("s1")["id"][:8] in told and built.show("s2")["id"][:8] not in told and "okapi" not in told


def test_publish_says_which_limits_of_static_hosts_it_passes(built, tmp_path, monkeypatch):
    assert "warning" not in built.run("publish", "--to", tmp_path / "public", "s1").err
    for limit in ("GITHUB_SITE", "GITHUB_FILE", "CLOUDFLARE_FILES", "CLOUDFLARE_FILE"):
        monkeypatch.setattr(host_limits, limit, 10)
    told = built.run("publish", "--to", tmp_path / "public", "s1").err
    assert all(words in told for words in ("takes 1 GB", "over 100 MiB", "takes 20,000", "over 25 MiB", "--project"))


@pytest.mark.parametrize("form", ["html", "md"])
def test_an_export_says_that_it_left_sub_agents_out(built, tmp_path, form):
    assert "Left out 1 sub-agent" in built.run("export", form, "s1", "--to", tmp_path / "one").err
    assert "sub-agent" not in built.run("export", form, "s2", "--to", tmp_path / "one").err


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_a_web_server_may_read_what_is_published(built, tmp_path):
    before = os.umask(0o022)
    try:
        built.run("publish", "--to", tmp_path / "public", "--images")
    finally:
        os.umask(before)
    paths = [tmp_path / "public", *(tmp_path / "public").rglob("*")]
    assert {(path.is_dir(), path.stat().st_mode & 0o777) for path in paths} == {(True, 0o755), (False, 0o644)}
