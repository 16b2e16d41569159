"""The site follows the archive, and a build touches only what it must."""

import itertools
import multiprocessing
import random
import shutil
from contextlib import nullcontext

import pytest

from exporter import files
from exporter.errors import ConvexportError
from exporter.model import Image, Message
from exporter.search import index
from exporter.search.finder import search
from exporter.site.templates import Templates
from tests.site.support import PIXEL, Shelf, broken_links, reply, talk, used, user
from tests.support import tree

pytestmark = pytest.mark.slow


def chatter(name, turns):
    rng = random.Random(name)
    sentences = (" ".join(f"w{rng.randrange(3000)}" for _ in range(60)) for _ in range(turns))
    return talk(name, *(message for text in sentences for message in (user(text), reply("Noted."))))


def pages(shelf):
    return tree(shelf.site, "search")


def changed(before, after):
    return {name for name in after if before.get(name) != after[name]}


@pytest.fixture
def shelf(tmp_path):
    pictured = talk("pictured", Message("user", [Image("assets/ab12.png")]))
    return Shelf(tmp_path / "a", pictured, *(chatter(f"c{n}", 5) for n in range(8))).write("assets/ab12.png", PIXEL)


def test_a_build_with_nothing_new_reads_no_markdown_and_touches_nothing_even_without_the_cache(shelf, monkeypatch):
    before = tree(shelf.build().site, times=True)
    with monkeypatch.context() as patch:
        patch.setattr("exporter.archive.stored._read_part", None)
        assert tree(shelf.build().site, times=True) == before
        with pytest.raises(TypeError):
            shelf.write("site.toml", '[site]\ntitle = "Logbook"\n').build()
    (shelf.root / "site.toml").unlink()
    before = tree(shelf.build().site, times=True)
    shutil.rmtree(shelf.root / ".cache")
    assert tree(shelf.build().site, times=True) == before


def test_a_site_that_was_put_back_from_a_backup_is_brought_up_to_date(shelf, tmp_path):
    shutil.copytree(shelf.build().site, tmp_path / "backup")
    current = pages(shelf.put(chatter("c1", 9)).build())
    shutil.copytree(tmp_path / "backup", shelf.site, dirs_exist_ok=True)
    assert pages(shelf.build()) == current


def test_a_clone_builds_the_same_bytes_on_any_number_of_spawned_workers(shelf, tmp_path, monkeypatch):
    clone = Shelf(shutil.copytree(shelf.root, tmp_path / "elsewhere", ignore=shutil.ignore_patterns(".cache")))
    shelf.build()
    spawn = multiprocessing.get_context("spawn")
    monkeypatch.setattr(multiprocessing, "get_context", lambda *_: spawn)
    assert tree(clone.build(jobs=2).site) == tree(shelf.site)
    assert shelf.holding(str(tmp_path)) == []


def test_pages_built_step_by_step_equal_those_built_at_once(shelf):
    shelf.build().put(chatter("c1", 9), talk("child", user("Look"), parent=chatter("c2", 1).id)).build()
    stepwise = pages(shelf.remove(chatter("c3", 1)).build())
    shutil.rmtree(shelf.site)
    assert pages(shelf.build()) == stepwise


def test_growth_rewrites_the_last_page_the_listings_and_a_little_of_the_index(shelf):
    long = chatter("long", 520)
    before = tree(shelf.put(long).build().site, times=True)
    long.messages.append(user("One more thing", time="2026-03-10T08:00:00Z"))
    after = tree(shelf.put(long).build().site, times=True)
    written = changed(before, after)
    assert {name for name in written if name.startswith("conversations/")} == {
        f"conversations/{long.id}.3.html",
        f"conversations/{long.id}.js",
    }
    sizes = {name: len(data) for name, (data, _) in after.items() if name.startswith("search/")}
    assert sum(sizes[name] for name in written & sizes.keys()) < sum(sizes.values()) / 3
    assert not any(name.startswith(("static/", "assets/")) for name in written)


def test_a_listing_is_rendered_again_only_if_what_it_shows_has_changed(tmp_path, monkeypatch):
    def edited(name, day, *more):
        edit = used("Write", {"file_path": f"/w/{name}{len(more)}.py", "content": "x"}, "ok")
        return talk(name, user("Go", time=f"2026-03-0{day}T08:00:00Z"), *edit, *more, project=name)

    shelf, rendered, render = Shelf(tmp_path / "a", edited("a", 1), edited("b", 2)).build(), [], Templates.render
    monkeypatch.setattr(
        Templates, "render", lambda *given, **values: rendered.append(given[1]) or render(*given, **values)
    )
    stepwise = pages(shelf.put(edited("b", 2, user("More"))).build())
    assert [rendered.count(name) for name in ("day.html", "files.html", "listing.html")] == [1, 1, 3]
    shutil.rmtree(shelf.site)
    assert pages(shelf.build()) == stepwise


def test_many_small_builds_leave_few_segments(shelf):
    for number in range(20):
        shelf.put(chatter(f"new{number}", 2)).build()
    assert len(index.read_contents(shelf.site / "search").segments) <= 5


def test_every_deleted_file_comes_back(shelf):
    before = tree(shelf.build().site)
    for name in {name.rpartition("/")[0] or name: name for name in before}.values():
        (shelf.site / name).unlink()
        assert tree(shelf.build().site) == before, name


def test_a_removed_conversation_leaves_no_trace(shelf):
    secret = talk("secret", user("the zanzibar plan"), Message("user", [Image("assets/cd34.png")]), project="zanzibar")
    shelf.put(secret).write("assets/cd34.png", PIXEL)
    assert search(shelf.root, "zanzibar")  # fills the cache
    assert shelf.build().holding("zanzibar")
    shelf.remove(secret).build()
    assert shelf.holding("zanzibar") == shelf.holding(secret.id) == []
    assert [path.name for path in (shelf.site / "assets").iterdir()] == ["ab12.png"]


def test_text_that_was_redacted_after_the_conversation_grew_leaves_no_trace(shelf):
    start = used("Bash", {"command": "env"}, "TOKEN=hunter2secret")
    shelf.put(talk("leak", *start)).build().put(talk("leak", *start, user("Thanks"))).build()
    shelf.put(talk("leak", *used("Bash", {"command": "env"}, "TOKEN=[hidden]"), user("Thanks"))).build()
    assert shelf.holding("hunter2secret") == []


def test_the_later_pages_of_a_conversation_that_shrank_go(shelf):
    shelf.put(chatter("long", 300)).build().put(chatter("long", 3)).build()
    assert len(list(shelf.site.glob(f"conversations/{chatter('long', 1).id}*"))) == 1


def test_a_build_that_dies_at_any_write_is_mended_by_the_next(tmp_path, monkeypatch):
    kept, first, second = talk("b", user("kept")), talk("a", user("oldword")), talk("a", user("newword"))
    shelf, write = Shelf(tmp_path / "a", kept, first).build(), files.write
    expected = pages(shelf)

    for survives in itertools.count():
        writes = itertools.count()

        def dying(path, data, survives=survives, writes=writes, **options):
            if shelf.site in path.parents and next(writes) == survives:
                write(path.with_name(f".1{files.TEMPORARY}"), data)
                raise KeyboardInterrupt
            write(path, data)

        shelf.put(second)
        with monkeypatch.context() as patch:
            patch.setattr(files, "write", dying)
            try:
                shelf.build()
                break
            except KeyboardInterrupt:
                pass
        assert pages(shelf.put(first).build()) == expected
        assert shelf.holding("newword") == []
        assert [hit.document["id"] for hit in search(shelf.root, "oldword")] == [first.id]
    assert survives > 8


def test_an_image_that_arrives_or_goes_later_changes_its_page(shelf):
    late = talk("late", Message("user", [Image("assets/ef56.png")]))
    assert "ef56" not in shelf.put(late).build().html(late)
    assert 'src="../assets/ef56.png"' in shelf.write("assets/ef56.png", PIXEL).build().html(late)
    (shelf.root / "assets/ef56.png").unlink()
    assert "ef56" not in shelf.build().html(late)
    assert broken_links(shelf.site) == []


def test_new_settings_and_a_new_version_render_again(shelf, monkeypatch):
    shelf.build().write("site.toml", '[site]\ntitle = "Logbook"\n').build()
    assert all(
        b"Logbook" in data for name, data in pages(shelf).items() if name.endswith(".html") and "static" not in name
    )
    shelf.write("site/index.html", "from an older version")
    monkeypatch.setattr("exporter.site.build.code_number", lambda: 99)
    assert b"Logbook" in pages(shelf.build())["index.html"]


def test_files_that_the_user_put_beside_the_site_stay(shelf):
    shelf.build().write("site/CNAME", "example.org").write("site/.git/HEAD", "ref").put(chatter("c1", 6)).build()
    assert {"CNAME", "HEAD"} <= {path.name for path in shelf.site.rglob("*")}


@pytest.mark.parametrize("link", ["site", "site/search", "site/projects"])
def test_a_link_never_leads_the_build_to_delete_other_files(shelf, tmp_path, link):
    shelf.write("../mine/notes.txt", "mine").write("../mine/projects/plan.txt", "mine")
    before = tree(tmp_path / "mine")
    (shelf.root / link).parent.mkdir(exist_ok=True)
    (shelf.root / link).symlink_to(tmp_path / "mine")
    with pytest.raises(ConvexportError, match="holds other files") if link == "site" else nullcontext():
        shelf.build()
    assert tree(tmp_path / "mine") == before


def test_an_empty_archive_has_a_site(tmp_path):
    shelf = Shelf(tmp_path / "a").build()
    assert "Nothing is archived yet" in (shelf.site / "index.html").read_text("utf-8")
    assert broken_links(shelf.site) == []
