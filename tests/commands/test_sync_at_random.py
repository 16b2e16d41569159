"""Three clones take random steps. PYTEST_SYNC_SEEDS sets how many such histories are tried."""

import os
import random
import re

import pytest

from tests.commands.test_sync import Clone
from tests.homes import Machine, git
from tests.projects.shown import commit, log, push

pytestmark = pytest.mark.slow

STEPS = 50
RULE = re.compile(r"^rule\d+ = .*$", re.MULTILINE)


class World:
    def __init__(self, top, seed):
        git(top, "init", "--bare", "remote.git")
        self.top, self.random, self.count = top, random.Random(seed), 0
        self.clones = [Clone(top, name) for name in "abc"]
        self.lengths, self.commits = {}, 0
        self.words = {}
        """What agents and people wrote, each with its session."""
        self.keys, self.forgotten, self.staged, self.offline = [], set(), [], set()
        self.unsynced = set()
        for clone in self.clones:
            clone.sync()

    def word(self, kind, session=None):
        self.count += 1
        word = f"{kind}{self.count}q"
        if session:
            self.words[word] = session
        return word

    def remote(self, *arguments):
        return git(self.top / "remote.git", *arguments)

    def pick(self, clone):
        """A conversation's session and file."""
        items = clone.items()
        item = self.random.choice(items) if items else None
        return (item["native_id"], clone.out / item["path"]) if item else (None, None)

    def grow(self, clone, text=None):
        session = f"{clone.name}-{self.random.randrange(2)}"
        start = self.lengths.get(session, 0)
        clone.claude(session, f"{self.word('said', session)} {text or ''}", self.word("said", session), start=start)
        self.lengths[session] = start + 2

    def use_git(self, clone):
        """Evidence that joins the sessions of a folder to a repository, renames that, or parts them again."""
        folder = self.random.choice(["/home/dev/code/shop", "/home/dev/code/shop", f"/home/{clone.name}/till"])
        remote = self.random.choice(["ann/shop", "acme/shop", "globex/bank"])
        self.commits += 1
        choices = [push(remote), commit(f"Work {self.commits}"), log(f"Work {self.commits - 1}")]
        commands = self.random.sample(choices, self.random.randint(2, 3))
        day = f"2026-0{self.random.randint(2, 4)}-01"
        clone.worked(self.word("git"), folder, *commands, day=day)

    def say_a_key(self, clone):
        self.keys.append(self.word("key"))
        self.grow(clone, f"uses {self.keys[-1]}")

    def add_a_rule(self, clone):
        if self.keys:
            key = self.random.choice(self.keys[-3:])
            self.add_rules(clone, [f'rule{key[3:-1]} = "{key}"'])

    def add_rules(self, clone, rules):
        text = (clone.out / "site.toml").read_text("utf-8")
        new = "".join(f"{rule}\n" for rule in rules if rule not in text)
        clone.settings(text.replace("[redact.patterns]\n", f"[redact.patterns]\n{new}"))

    def edit(self, clone):
        session, file = self.pick(clone)
        if file:
            text, word = file.read_text("utf-8"), self.word("hand", session)
            changes = [
                text + f"\n{word}\n",
                text.replace("\n<!-- cx:", f"\n{word}\n\n<!-- cx:", 1),
                text.replace("cx:text -->\n", f"cx:text -->\n{word} ", 1),
                text.replace("format: 3\n", f"format: 3\n{word}: set\n") if "\nstatus:" in text else None,
                text.replace("format: 3\n", f"format: 3\nstatus: {word}\n") if "\nstatus:" not in text else None,
            ]
            file.write_text(self.random.choice(list(filter(None, changes))), "utf-8")
            self.unsynced.add((clone.name, session))

    def spoil_the_talk(self, clone):
        if files := sorted(clone.out.glob("talk/*/*.md")):
            file = self.random.choice(files)
            if self.random.random() < 0.5:
                file.unlink()
            else:
                file.write_text(f"{file.read_text('utf-8')}\n{self.word('scribble')}\n", "utf-8")

    def delete(self, clone):
        session, file = self.pick(clone)
        if file and (clone.name, session) not in self.unsynced:  # an edit that git never saw would go with it
            file.unlink()

    def forget(self, clone):
        session, _ = self.pick(clone)
        if session:
            clone.run("forget", session, "--yes")
            self.forgotten.add(session)

    def stage(self, clone):
        name = f"{self.word('staged')}.txt"
        (clone.out / name).write_text("mine")
        git(clone.out, "add", name)
        self.staged.append((clone, name))

    def build(self, clone):
        clone.build()

    def switch_network(self, clone):
        self.offline ^= {clone.name}
        git(
            clone.out,
            "remote",
            "set-url",
            "origin",
            self.top / ("away" if clone.name in self.offline else "remote.git"),
        )

    def sync(self, clone):
        before, had = self.remote("rev-parse", "main").strip(), self.ids()
        rules = RULE.findall(self.remote("show", "main:site.toml"))
        ran = clone.sync("--no-site", status=None)
        if "both machines changed site.toml" in ran.err:
            assert self.remote("rev-parse", "main").strip() == before
            self.add_rules(clone, RULE.findall(ran.err.replace("  +", "")))
            ran = clone.sync("--no-site", status=None)
        assert ran.status == (clone.name in self.offline), ran.err
        self.unsynced = {pair for pair in self.unsynced if pair[0] != clone.name}

        now = RULE.findall(self.remote("show", "main:site.toml"))
        assert set(rules) <= set(now)
        log = self.remote("log", "-p", "--cc", f"{before}..main", "--", ".", ":!site.toml")
        added = "\n".join(line for line in log.splitlines() if line.startswith("+"))
        assert [rule for rule in now if rule.split('"')[1] in added] == []
        forgotten = self.remote("ls-tree", "--name-only", "main", "forgotten/")
        assert [id for id in had - self.ids() if id not in forgotten] == []
        for line in git(clone.out, "status", "--porcelain").splitlines():
            assert line[3:] in ran.out

    def ids(self):
        paths = self.remote("ls-tree", "-r", "--name-only", "main", "conversations/")
        return set(re.findall(r"-([0-9a-f]{8})[0-9a-f]*(?:\.ours)*\.md", paths))


def projects_in(machine):
    return {item["native_id"]: item["project"] for item in machine.items()}


@pytest.mark.parametrize("seed", range(int(os.environ.get("PYTEST_SYNC_SEEDS", 3))))
def test_sync_keeps_its_word(tmp_path, seed):
    world = World(tmp_path, seed)
    steps = {world.sync: 8, world.grow: 3, world.edit: 6, world.say_a_key: 2, world.add_a_rule: 2, world.delete: 2}
    steps |= {world.build: 2, world.switch_network: 2, world.stage: 1, world.forget: 0.5, world.spoil_the_talk: 2}
    steps |= {world.use_git: 4}
    for clone in world.clones:
        world.grow(clone)
        world.sync(clone)
    for step in world.random.choices(list(steps), list(steps.values()), k=STEPS):
        clone = world.random.choice(world.clones)
        print(clone.name, step.__name__)
        step(clone)
    for clone in world.clones:
        if clone.name in world.offline:
            world.switch_network(clone)
    for clone in world.clones * 3:
        world.sync(clone)

    assert len({git(clone.out, "rev-parse", "HEAD") for clone in world.clones}) == 1
    files = [*world.clones[0].out.glob("conversations/**/*.md")]
    text = "".join(file.read_text("utf-8") for file in files)
    assert {word for word in world.words if word in text} == {
        word for word, session in world.words.items() if session not in world.forgotten
    }
    talk = world.remote("ls-tree", "-r", "--name-only", "main", "talk/").split()
    assert sorted(talk) == sorted(item["talk_path"] for item in world.clones[0].items())
    said = "".join(world.remote("show", f"main:{path}") for path in talk)
    assert set(re.findall(r"said\d+q", said)) == set(re.findall(r"said\d+q", text)) and "scribble" not in said
    for rule in RULE.findall(world.remote("show", "main:site.toml")):
        assert rule.split('"')[1] not in text + said + "".join(map(str, [*files, *talk]))
    at_once = Machine(tmp_path / "at-once")
    at_once.settings(f"[exclude]\nconversations = {sorted(world.forgotten)}\n")
    at_once.build(*(f"--home={clone.home}" for clone in world.clones))
    assert projects_in(world.clones[0]) == projects_in(at_once)
    assert "staged" not in world.remote("log", "--all", "--name-only")
    for clone, name in world.staged:
        assert f"A  {name}" in git(clone.out, "status", "--porcelain")
