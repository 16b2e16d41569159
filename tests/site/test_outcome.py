import re


def test_the_last_reply_heads_the_page_without_the_rows_of_its_tables(machine):
    machine.claude(
        "s1", *["ask", "tell"] * 3, "and?", "It agrees.\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\nNothing is left."
    )
    machine.build(site=True)
    page = (machine.out / machine.show("s1")["page"]).read_text("utf-8")
    assert re.search(r'"last-reply">(.*?)</p>', page)[1] == "It agrees. … Nothing is left."
