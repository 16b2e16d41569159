"""What the mask learns about the owner, and where it hides that."""

import pickle

import pytest

from exporter.archive.folder import ArchiveFolder
from exporter.share.gate import Gate
from tests.homes import git, leaks
from tests.site.support import Shelf, reply, talk, used, user

FOLDERS = ("/home/jdoe42", "/home/dev", "C:\\Users\\Jo Ann", "/Users/mark", "/home/entity", "/home/annakow")


@pytest.fixture(scope="module")
def mask(tmp_path_factory):
    root = tmp_path_factory.mktemp("masked")
    conversations = [talk(folder, user("Hello"), cwd=folder) for folder in FOLDERS]
    conversations.append(talk("odd", user("Hello"), cwd="/srv/homes/x7/code/api", project="code/api"))
    conversations.append(talk("branch", user("Hello"), cwd="/Users/mark", git_branch="mark/cart"))
    conversations.append(talk("ran", *used("Bash", {"command": "ansible-playbook site.yml"}), cwd="/home/ansible"))
    Shelf(root, *conversations)
    for machine in ("annas-macbook", "laptop", "bar", "nixos", "proxmox", "pop-os", "blue-box"):
        (root / "manifest" / machine).mkdir(parents=True)
    return pickle.loads(pickle.dumps(Gate(ArchiveFolder(root)).mask))  # as a worker gets it on macOS and Windows


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("cd /home/jdoe42 && ls /Users/other/x", "cd ~ && ls /Users/other/x"),
        ('"C:\\\\Users\\\\Jo Ann\\\\x" C:\\Users\\Jo Ann', '"~\\\\x" ~'),
        ("file:///c%3A/Users/jdoe42/a file:///home/dev/a", "file:///~/a file://~/a"),
        ("/srv/homes/x7/code/api/a.py ../../Users/mark/a", "~/code/api/a.py ../../Users/user/a"),
        ("diff --git a/home/entity/x b/home/entity/x", "diff --git a~/x b~/x"),
        (".claude/projects/-home-dev-code", ".claude/projects/-home-user-code"),
        ("ask Jdoe42_notes or annakow; \x1b[32mjdoe42@x", "ask user_notes or user; \x1b[32muser@x"),
        (
            "/Users/mark/x -Users-mark-code USER=mark uid=501(mark) ~mark",
            "~/x -Users-user-code USER=user uid=501(user) ~user",
        ),
        (
            "drwxr-xr-x@ 3 mark  mark  96\n-rw-r--r-- 1 root entity 5 bar",
            "drwxr-xr-x@ 3 user  user  96\n-rw-r--r-- 1 root user 5 bar",
        ),
        ("entity@bar:~$ ls\n[entity@nixos:~]$ ssh mark@10.0.0.2", "user@host:~$ ls\n[user@host:~]$ ssh user@10.0.0.2"),
        ("\x1b[32mentity\x1b[0m@\x1b[34mbar\x1b[0m", "\x1b[32muser\x1b[0m@\x1b[34mhost\x1b[0m"),
        ("bar:shop mark$ whoami\nmark", "host:shop user$ whoami\nuser"),
        ("Linux nixos 6.6.1; http://bar:80/; ssh proxmox", "Linux host 6.6.1; http://host:80/; ssh host"),
        ("on mark/cart, mark/fix-totals and origin/entity/x", "on user/cart, user/fix-totals and origin/user/x"),
        ("by%20jdoe42 请问jdoe42在吗 在/home/mark里", "by%20user 请问user在吗 在~里"),
        ("%2Fhome%2Fdev%2Fa \\/home\\/dev\\/a /mnt/c/Users/Jo\\ Ann/a", "~%2Fa ~\\/a ~/a"),
        ("c:\\users\\JOANN~1\\a C:/Users/Jo%20Ann/a C--Users-Jo-Ann-a", "~\\a ~/a C--Users-user-a"),
        (
            "on Annas-MacBook.local, ANNAS_MACBOOK, blue-box and laptop.local",
            "on host.local, host, host and host.local",
        ),
    ],
)
def test_homes_logins_and_hosts_are_masked(mask, text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "GET /users/42, GET /home/feed, GET /users/mark, /rootfs, src/home/entity/a.ts, npm run dev",
        "@pytest.mark.slow; mark it done; _pytest/mark/x.py; mark/test-data.py; a laptop bag; a bookmark",
        "each entity, app.entity, Entity{Name: x}, 每个entity的, \x1b[31mentity\x1b[0m, npm i entity@2.1 entity@latest",
        "save(\nentity\n)\n{ owner: entity, user=entity }; type-of-entity; foo\nbar\n",
        "status bar, foo@bar.com, settings.bar.local.json, nixos-rebuild switch, https://nixos.org, Linux nixos users",
        "proxmox runs pop-os in a blue box, and ansible sets it up",
    ],
)
def test_a_name_that_could_be_a_word_or_a_program_stays_where_it_is_one(mask, text):
    assert mask(text) == text


def exported(machine, *conversations):
    """The Markdown of the first conversation, as it goes to other people."""
    Shelf(machine.out, *conversations)
    return machine.run("export", "md", conversations[0].id).out


def test_a_word_is_a_login_where_a_command_or_an_argument_says_so(machine):
    calls = [
        *used("Bash", {"command": "whoami"}, "entity", "a"),
        *used("Bash", {"command": "ls src"}, "entity\nview", "b"),
        *used("connect", {"user": "entity"}, "", "c"),
    ]
    text = exported(machine, talk("s1", user("Look"), *calls, cwd="/home/entity"))
    assert text.count("entity") == 1 and "entity\nview" in text


ANNA = "Anna Kowalczyk <ak@kowal.example>"
MENTIONS = talk("s1", user("Thank Anna Kowalczyk (AK@kowal.example), and Bo Lindqvist <bo@lind.example>."))
COMMIT = used("Bash", {"command": "git commit -m Mend"}, "[main 1a2b3c4] Mend\n 1 file changed", "commit")


@pytest.mark.parametrize(
    ("cwd", "messages"),
    [
        (
            "/work",
            used(
                "Bash", {"command": "git config user.name; git config user.email"}, "Anna Kowalczyk\nak@kowal.example"
            ),
        ),
        (
            "/work",
            used("Bash", {"command": "git config -l"}, "a.b=c\nuser.name=Anna Kowalczyk\nuser.email=ak@kowal.example"),
        ),
        (
            "/work",
            used(
                "Bash", {"command": "cat ~/.gitconfig"}, "[user]\n\tname = Anna Kowalczyk\n\temail = ak@kowal.example"
            ),
        ),
        ("/work", [*COMMIT, *used("Bash", {"command": "git log"}, f"commit 1a2b3c4{'0' * 33}\nAuthor: {ANNA}")]),
        ("/Users/annak/shop", used("Bash", {"command": "git log"}, f"Author: {ANNA}")),
    ],
)
def test_the_owners_git_name_and_address_are_learnt_from_any_conversation(machine, cwd, messages):
    others = reply('Author: Bo Lindqvist <bo@lind.example>\ngit config --global user.name "Test User"')
    text = exported(machine, MENTIONS, talk("s2", user("Who am I?"), *messages, others, cwd=cwd))
    assert "Thank User (user@example.com), and Bo Lindqvist <bo@lind.example>." in text


def test_they_are_learnt_from_this_machines_git_too(machine, tmp_path, monkeypatch):
    git(tmp_path, "config", "--file", "settings", "user.name", "Anna Kowalczyk")
    git(tmp_path, "config", "--file", "settings", "user.email", "ak@kowal.example")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "settings"))
    Shelf(machine.out, MENTIONS)
    assert "Masked git names" in machine.run("publish", "--to", tmp_path / "public").out
    assert leaks(tmp_path / "public", "kowal") == [] and leaks(tmp_path / "public", "Lindqvist")


def test_a_short_login_that_is_made_of_the_owners_name_is_distinctive(machine):
    asked = user(f"Ask annak about it.\n\nAuthor: {ANNA}")
    assert "Ask user about it." in exported(machine, talk("s1", asked, cwd="/Users/annak"))


def test_a_program_that_commits_under_its_own_name_keeps_it(machine):
    workflow = user('git config --global user.name "releasinator"\n\nRun releasinator from .releasinator/')
    assert "Run releasinator from .releasinator/" in exported(machine, talk("s1", workflow))


@pytest.mark.parametrize(
    "prompt",
    [
        "annak@Annas-MacBook-Pro shop % ls",
        "(venv) annak@Annas-MacBook-Pro:~/shop$ ls",
        "[annak@Annas-MacBook-Pro shop]$ ls",
        "\x1b[32mannak@Annas-MacBook-Pro\x1b[0m:\x1b[34m~\x1b[0m$ ls",
        "Annas-MacBook-Pro:shop annak$ ls",
        "annak@Annas-MacBook-Pro MINGW64 ~",
    ],
)
@pytest.mark.parametrize("cwd", ["/Users/annak/shop", "/work"])
def test_the_host_in_a_prompt_is_masked_everywhere(machine, prompt, cwd):
    asked = user(f"{prompt}\nIs Annas-MacBook-Pro slow? See git@github.com:acme/shop")
    text = exported(machine, talk("s1", user("Hello"), reply("Yes?"), asked, cwd=cwd))
    assert "anna" not in text.lower() and "Is host slow? See git@github.com:acme/shop" in text
