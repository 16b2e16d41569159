"""Conversations that wrote a small shop's code, and ways to ask about it."""

from tests.homes import git
from tests.site.support import Shelf, reply, talk, used, user
from tests.support import run

LINE = "    return round(price * (1 - discount), 2)  # whole cents"
CODE = f"def reduced(price, discount):\n{LINE}\n"


def write(content=CODE, name="cart.py", call_id="c1"):
    return used("Write", {"file_path": f"/elsewhere/shop/src/{name}", "content": content}, call_id=call_id)


def session(name, time, *messages, **fields):
    """`time` is a day and an hour of March 2026, such as 2T11."""
    return talk(name, *messages, started=f"2026-03-0{time}:00:00Z", cwd="/elsewhere/shop", **fields)


def wrote(name, time, content=CODE, file="cart.py", then=(), **fields):
    opening = [user(f"Round the prices, says {name}"), reply("Shall I round once, at the end?"), user("yes")]
    return session(name, time, *opening, reply("Rounding now."), *write(content, file), *then, **fields)


def commit(checkout, *message):
    message = [word for paragraph in message or ["Round prices"] for word in ("-m", paragraph)]
    for arguments in (["init"], ["add", "."], ["commit", "--allow-empty", *message]):
        git(checkout, *arguments)


def items(tmp_path, asked, *documents):
    return run("why", *asked.split(), "--out", Shelf(tmp_path / "archive", *documents).root, "--json").json["items"]


def why(tmp_path, asked, *documents):
    return [(item["native_id"], item["finding"]) for item in items(tmp_path, asked, *documents)]


def text(tmp_path, asked, *documents):
    return run("why", *asked.split(), "--out", Shelf(tmp_path / "archive", *documents).root).out
