import pytest

from exporter.archive.entry import Entry
from exporter.share.mask import Mask
from tests.homes import leaks
from tests.ingest.test_leaving_out import sub_agent, with_picture
from tests.support import tree


@pytest.fixture
def built(machine):
    text = "marisol ran /home/marisol/code/shop/run.sh for the giraffe"
    with_picture(machine, "s1", text, cwd="/home/marisol/code/shop")
    sub_agent(machine, "s1", "the okapi task")
    with_picture(machine, "s2", "my wombat problem", b"\x89PNG wombat", cwd="/home/marisol/clients/wombat")
    machine.write("code/shop/CLAUDE.md", "The ibex rule.")
    machine.write(".claude/CLAUDE.md", "My wombat rule.")
    machine.settings('[site]\nrepository = "https://example.com/wombat"\n')
    machine.build(site=True)
    return machine


@pytest.mark.parametrize("choice", [("--project", "shop"), ("s1",)])
def test_only_what_is_chosen_is_published_and_it_is_masked(built, tmp_path, choice):
    site, other = tmp_path / "public", built.show("s2")["id"]
    assert "Left out 1 image" in built.run("publish", "--to", site, *choice).out
    for word in ("wombat", other, "marisol", "laptop", "private picture"):
        assert leaks(site, word) == []
    for word in ("giraffe", "okapi"):
        assert {path.split("/")[0] for path in leaks(site, word)} >= {"conversations", "search"}
    assert leaks(site, "user ran ~/code/shop/run.sh")
    assert bool(leaks(site, "ibex")) == ("--project" in choice)


def test_publish_ends_by_saying_what_it_masked_and_left_out(machine, tmp_path):
    machine.name = "Okapi-Box"
    machine.claude("s1", "hello", "on okapi-box, marisol ran /home/marisol/a and /home/zed/b", cwd="/home/marisol/shop")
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
    assert not any(word in page for word in ("marisol", "wombat", "data:image/png"))


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("cd /home/marisol && ls /Users/other/x", "cd ~ && ls /Users/other/x"),
        ('"C:\\\\Users\\\\Jo Ann\\\\x" C:\\Users\\Jo Ann', '"~\\\\x" ~'),
        ("file:///c%3A/Users/marisol/a file:///home/dev/a", "file:///~/a file://~/a"),
        ("/srv/homes/x7/code/api/a.py", "~/code/api/a.py"),
        (".claude/projects/-home-dev-code", ".claude/projects/-home-user-code"),
        (
            "-rw-r--r-- marisol staff; Marisol_notes; \x1b[32mmarisol@box",
            "-rw-r--r-- user staff; user_notes; \x1b[32muser@box",
        ),
        ("GET /users/42, GET /home/feed, GET /users/mark, /rootfs, src/home/dev/a.ts", None),
        ("@pytest.mark.slow; mark it done; _pytest/mark/x.py; a laptop bag; a bookmark", None),
        (
            "/Users/mark/x -Users-mark-code USER=mark uid=501(mark) ~mark",
            "~/x -Users-user-code USER=user uid=501(user) ~user",
        ),
        ("drwxr-xr-x@ 3 mark  mark  96\nmark\nmark@laptop:~$", "drwxr-xr-x@ 3 user  user  96\nuser\nuser@host:~$"),
        ("\x1b[mmarisol \x1b[01;34mmark\x1b[0m \x1b[Kmarisol", "\x1b[muser \x1b[01;34muser\x1b[0m \x1b[Kuser"),
        ("by%20marisol 请问marisol在吗 请问mark在吗 在/home/mark里", "by%20user 请问user在吗 请问user在吗 在~里"),
        ("%2Fhome%2Fdev%2Fa \\/home\\/dev\\/a /mnt/c/Users/Jo\\ Ann/a", "~%2Fa ~\\/a ~/a"),
        ("c:\\users\\JOANN~1\\a C:/Users/Jo%20Ann/a C--Users-Jo-Ann-a", "~\\a ~/a C--Users-user-a"),
        ("on Marisols-MacBook.local, MARISOLS_MACBOOK and laptop.local", "on host.local, host and host.local"),
        ("npm run dev; src/home/index.ts; https://e.test/users/42; marisolution", None),
    ],
)
def test_homes_and_names_are_masked_and_ordinary_words_are_not(text, masked):
    blank = {
        "kind": "conversation",
        "paths": [],
        "size": 0,
        **dict.fromkeys(("id", "source", "native_id", "title", "content_hash", "first_prompt"), ""),
    }
    folders = ("/home/marisol/code/api", "/home/dev/code/api", "C:\\Users\\Jo Ann\\code\\api", "/srv/homes/x7/code/api")
    entries = [Entry(cwd=cwd, project="code/api", **blank) for cwd in (*folders, "/Users/mark")]
    assert Mask(entries, ["marisols-macbook", "laptop"])(text) == (masked or text)


def test_a_theme_in_the_home_serves_both_build_and_publish(machine, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(machine.home))
    machine.write("mine/static/extra.css", "p { color: teal }")
    machine.claude("s1", "hello")
    machine.settings('[site]\ntheme = "~/mine"\n')
    machine.build(site=True)
    machine.run("publish", "--to", tmp_path / "public")
    assert leaks(machine.out / "site", "teal") and leaks(tmp_path / "public", "teal")
