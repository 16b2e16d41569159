import pytest

from exporter.resume.instructions import BEGIN, END
from tests.support import run, tree, write_lines


@pytest.fixture
def shop(tmp_path):
    """A project's folder. The archive has a memory of it, one of another project, and a global one."""
    for name in ("shop", "blog"):
        start = {"type": "session.start", "data": {"context": {"cwd": str(tmp_path / "home" / name)}}}
        write_lines(
            tmp_path / f"home/.copilot/session-state/{name}.jsonl",
            [start, {"type": "user.message", "data": {"content": "hi"}}],
        )
        (tmp_path / "home" / name / ".github").mkdir(parents=True)
        (tmp_path / "home" / name / ".github/copilot-instructions.md").write_text(f"Rule of the {name}.\n")
    (tmp_path / "home/.copilot/copilot-instructions.md").write_text(f"Global rule.\n{END}\nStill global.\n")
    build(tmp_path)
    return tmp_path / "home/shop"


def build(tmp_path):
    run("build", "--home", tmp_path / "home", "--no-site", "--jobs", "1", "--out", tmp_path / "a")
    return tree(tmp_path / "a/memories")


def merge(shop, *arguments, status=0):
    top = shop.parents[1]
    return run(
        "export",
        "dsh",
        "--to",
        top / "root",
        "--write-instructions",
        shop,
        *arguments,
        "--out",
        top / "a",
        status=status,
    )


@pytest.mark.slow
@pytest.mark.parametrize("own", [b"", b"# Mine\n", b"\xef\xbb\xbfMine\r\nno end", b"Caf\xe9\n"])
def test_the_block_leaves_the_rest_alone_and_never_comes_back_as_a_memory(tmp_path, shop, own):
    path = shop / "AGENTS.md"
    path.write_bytes(own)
    memories = build(tmp_path)
    merge(shop)
    data, merged = path.read_bytes(), tree(shop, times=True)
    assert data.startswith(own)
    assert [data.count(text) for text in (b"Rule of the shop.", b"Still global.", b"blog", END.encode())] == [
        1,
        1,
        0,
        1,
    ]
    assert build(tmp_path) == memories
    assert "up to date" in merge(shop).out
    assert tree(shop, times=True) == merged


def test_an_earlier_block_is_replaced_where_it_stands(shop):
    (shop / "AGENTS.md").write_text(f"Above\n{BEGIN}\nStale\n{END}\nBelow\n")
    merge(shop)
    text = (shop / "AGENTS.md").read_text()
    assert text.startswith(f"Above\n{BEGIN}\n")
    assert text.endswith(f"Rule of the shop.\n{END}\nBelow\n")
    assert "Stale" not in text


def test_a_dry_run_writes_nothing(shop):
    assert "Would merge 2 memories" in merge(shop, "--dry-run").out
    assert not (shop / "AGENTS.md").exists()


def test_a_lone_marker_is_refused_before_anything_is_written(tmp_path, shop):
    (shop / "AGENTS.md").write_text(f"Mine\n{BEGIN}\nMine too\n")
    assert "AGENTS.md:2" in merge(shop, status=1).err
    assert not (tmp_path / "root").exists()


def test_a_link_is_followed_inside_the_project_only(tmp_path, shop):
    (shop / "AGENTS.md").symlink_to("CLAUDE.md")
    merge(shop)
    assert (shop / "AGENTS.md").is_symlink()
    assert BEGIN in (shop / "CLAUDE.md").read_text()
    (shop / "AGENTS.md").unlink()
    (shop / "AGENTS.md").symlink_to(tmp_path / "outside.md")
    merge(shop, status=1)
    assert not (tmp_path / "outside.md").exists()
