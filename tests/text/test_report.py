"""`report`: a week for a stand-up, and the record of a pull request."""

import re

from tests.site.support import Shelf, reply, talk, used, user
from tests.support import run

SHOP = "https://github.com/acme/shop/pull/"


def at(day, *messages):
    for minute, message in enumerate(messages):
        message.time = f"2026-03-{day:02}T10:{minute:02}:00Z"
    return messages


def commit(branch, hash, subject):
    return used("Bash", {"command": "git commit -a"}, f"[{branch} {hash}] {subject}", hash)


def opening(number, title, address=SHOP):
    return used("Bash", {"command": f"gh pr create --title '{title}'"}, f"{address}{number}", f"pr{number}")


def conversation(name, day, *messages, project="acme/shop", **fields):
    start = f"2026-03-{day:02}T10:00:00Z"
    return talk(name, *at(day, *messages), project=project, started=start, updated=start, **fields)


def two_pull_requests():
    return conversation(
        "both",
        2,
        user("Prices in the cart are stale for a day, see /home/jdoe42/shop/log.txt"),
        reply("Cached prices never expire in the cart. Should I add Redis?"),
        user("No, keep it in memory. Ask @ops later; this fixes #7"),
        *commit("cart", "1111111", "Expire cached prices"),
        *opening(12, "Expire cart prices"),
        reply("Added an expiry of one minute to cached cart prices."),
        user("Now the invoice footer lacks the tax number"),
        *commit("footer", "2222222", "Print the tax number"),
        *opening(13, "Tax number in the invoice footer"),
        reply("Added the tax number to the invoice footer."),
        cwd="/home/jdoe42/shop",
        git_branch="footer",
    )


def test_the_record_of_a_pull_request_has_its_own_part_of_every_conversation_behind_it(tmp_path):
    follow_up = [user("Make the expiry of prices a setting"), *commit("cart", "3333333", "Make the expiry a setting")]
    shelf = Shelf(
        tmp_path,
        two_pull_requests(),
        conversation("later", 3, *follow_up, reply("Added the setting cart.ttl for prices."), git_branch="cart"),
        conversation("elsewhere", 3, user("Rework the zoo cart"), project="acme/zoo", git_branch="cart"),
        conversation("trunk", 3, user("Tidy the readme"), git_branch="main"),
    ).build()
    text = run("report", "--pr", "12", "--out", tmp_path).out
    sections = dict(re.findall(r"### (.*)\n\n((?:- .*\n)+)", text))
    assert text.startswith(f"## Pull request [#12]({SHOP}12): Expire cart prices\n") and "From 2 conversations" in text
    assert "stale for a day" in sections["What was asked"] and "a setting" in sections["What was asked"]
    assert sections["What was decided"] == (
        "- To _Should I add Redis?_: “No, keep it in memory. Ask `@ops` later; this `fixes #7`”\n"
    )
    assert "expiry of one minute" in sections["What came of it"] and "cart.ttl" in sections["What came of it"]
    assert sections["Commits"] == "- `1111111` Expire cached prices\n- `3333333` Make the expiry a setting\n"
    assert not re.search("jdoe42|tax number|zoo|readme", text)
    assert "stale" not in run("report", "--pr", "13", "--out", tmp_path).out

    days = run("report", "--pr", "12", "--json", "--out", tmp_path).json["days"]
    assert [day["day"] for day in days] == ["2026-03-02", "2026-03-03"]
    link = re.search(r'href="\.\./(pulls/12-\w+\.html)"', shelf.html(two_pull_requests()))[1]
    page = (tmp_path / "site" / link).read_text("utf-8")
    assert "keep it in memory" in page and "Make the expiry a setting" in page and "tax number" not in page


def test_the_record_starts_with_the_request_that_a_go_ahead_rests_on(tmp_path):
    before = [user("Rename the logo file"), reply("Renamed the logo to mark.svg.")]
    before += [user("Look at ticket 70"), reply("The server hangs up after a minute.")]
    fix = [user("let's make that fix"), *opening(12, "Retry uploads in smaller batches")]
    Shelf(tmp_path, conversation("a", 2, *before, *fix, reply("Added a retry of uploads in smaller batches.")))
    text = run("report", "--pr", "12", "--out", tmp_path).out
    assert "Look at ticket 70" in text and "logo" not in text


def test_a_number_that_two_repositories_have_or_none_is_said_so(tmp_path):
    other = conversation("zoo", 4, user("Feed them"), *opening(12, "Feed", SHOP.replace("shop", "zoo")), project="zoo")
    Shelf(tmp_path, two_pull_requests(), other)
    assert "2 repositories" in run("report", "--pr", "12", "--out", tmp_path).err
    assert "Feed" not in run("report", "--pr", "12", "--project", "acme/shop", "--out", tmp_path).out
    assert "None opened pull request 99" in run("report", "--pr", "99", "--out", tmp_path).out


def test_a_busy_week_fits_a_screen_and_no_title_breaks_off(tmp_path):
    request = "Find out why the nightly export of all open orders to the warehouse stops after the first thousand rows"
    cut = conversation("cut", 5, user(f"{request}. It began on Monday."), title=f"{request[:78]}…", project="zoo")
    reviews = [
        conversation(
            f"r{n}", 3, user("Review"), reply("The lock leaks here."), title="Review of cart", git_branch="cart"
        )
        for n in range(23)
    ]
    small = [conversation(f"q{n}", 4, user("Hm"), reply(f"Port {n} is taken."), title=f"Port {n}") for n in range(40)]
    made = conversation("made", 4, user("Mend it"), *commit("main", "4444444", "Round totals to cents"))
    Shelf(tmp_path, two_pull_requests(), cut, made, *reviews, *small)
    text = run("report", "--since", "2026-03-01", "--out", tmp_path).out
    assert len(text.splitlines()) <= 30 and text.count("review") == 1 and "Expire cached prices" not in text
    lines = [
        f"Opened [#12]({SHOP}12): Expire cart prices",
        "Round totals to cents",
        "23 reviews on cart",
        f"{request}.",
    ]
    assert [line for line in lines if f"\n- {line}\n" not in text] == []
    detail = run("report", "--since", "2026-03-01", "--detail", "--out", tmp_path).out
    assert "…" not in detail and "Port 39 is taken." in detail and "`1111111` Expire cached prices" in detail
