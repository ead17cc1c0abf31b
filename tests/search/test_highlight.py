import pytest


def bracketed(pieces):
    return "".join(f"[{text}]" if matches else text for text, matches in pieces)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("reveiw", "[Review] a preview"),
        ("story", "User [stories] <b>"),
        ("terra", "[Terraform]!"),
        ("review", "code_[review]_pr"),
        ("http", "parse[HTTP]Reply"),
        ("javascript", "[JavaScript]"),
        ("cafe strasse", "[Cafe\u0301], [café], [Straße]"),
        ("код", "Проверка [кода]"),
        ("审查", "代码[审查]助手"),
        ("review a plan", "[Review] a [plan]"),
    ],
)
def test_matches_are_marked(team, query, expected):
    text = expected.replace("[", "").replace("]", "")
    assert bracketed(team.search(query).highlighter.mark(text)) == expected


def test_an_empty_query_marks_nothing(team):
    highlighter = team.search("").highlighter
    assert not highlighter
    assert (highlighter.mark("Review"), highlighter.snippet("Review")) == (
        [("Review", False)],
        None,
    )


def test_a_snippet_shows_the_place_with_most_words(team):
    text = "review it. " + "lorem ipsum " * 12_000 + "Review the\n\nTerraform plan" + " dolor" * 99
    snippet = team.search("terraform review").highlighter.snippet(text, width=60)
    assert bracketed(snippet) == "…lorem ipsum [Review] the [Terraform] plan dolor dolor dolor…"


def test_a_short_text_is_its_own_snippet(team):
    assert bracketed(team.search("review").highlighter.snippet("A review.")) == "A [review]."


def test_a_snippet_needs_a_match(team):
    assert team.search("review").highlighter.snippet("A preview. " * 500) is None
