import random
import re

from promptshelf.search.near_copies import likely_pairs, sketches_of
from support.app import eventually
from support.scripted import prompt

TEXT = "Read the diff below. List each bug, risk and missing test, most serious first, with a fix."
ABOUT = "Checks a diff against the team style guide and lists the risks first."


def groups(app):
    sections = app.http.get("/duplicates").text.split('class="card copies"')[1:]
    return [
        (re.search("<h2>(.*?)<", each)[1], re.findall("<code>(.*?)<", each)) for each in sections
    ]


def test_copies_within_a_server_are_listed_most_used_first_and_follow_edits(start_app, tmp_path):
    (library := tmp_path / "library").mkdir()
    texts = {"review": TEXT, "second": TEXT.replace("serious", "severe"), "dinner": "Plan meals."}
    for name, text in texts.items():
        (library / f"{name}.md").write_text(f"---\ndescription: {ABOUT}\n---\n{text}")
    app = start_app(prompts=[library])
    app.render(app.prompt("second"))

    eventually(lambda: "1 use<" in app.http.get("/duplicates").text)
    assert groups(app) == [("2 near-copies", ["second", "review"])]

    (library / "second.md").write_text("Something else altogether.")
    app.refresh("library")
    assert "No duplicates" in app.http.get("/duplicates?page=99").text


def test_one_description_is_no_near_copy_and_compare_fetches_the_missing_texts(start_app, scripted):
    server = scripted(prompt("one", description=ABOUT), prompt("two", description=ABOUT))
    app = start_app({"team": server.entry})
    one, two = app.prompt("one"), app.prompt("two")
    comparison = f"{one['url']}/compare/{two['id']}"

    def missing():
        return re.findall("The text of <strong>(.*?)<", app.http.get(comparison).text)

    page = app.http.get(one["url"]).text
    assert "texts not compared" in page
    assert "Near-copy" not in page
    assert groups(app)[0][0] == "2 described alike"
    assert (missing(), server.calls("prompts/get")) == (["One", "Two"], [])

    app.http.post(comparison, data={"missing": two["id"]})
    eventually(lambda: missing() == ["One"])
    app.http.post(comparison, data={"missing": one["id"]})
    eventually(lambda: missing() == [] == groups(app))


def test_shared_boilerplate_neither_hides_a_copy_nor_pairs_everything():
    chance = random.Random(0)

    def words(count):
        return [f"w{chance.randrange(5000)}" for _ in range(count)]

    boilerplate = words(60)
    originals = [boilerplate + words(60) for _ in range(300)]
    copies = [[word if chance.random() > 0.1 else "new" for word in each] for each in originals]
    pairs = set(likely_pairs([sketches_of(map(" ".join, part)) for part in (originals, copies)]))

    assert sum((n, n + 300) in pairs for n in range(300)) >= 294
    assert len(pairs) <= 3 * 600
