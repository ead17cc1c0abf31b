import pytest


@pytest.fixture(scope="module")
def catalog(catalog_of, prompt):
    catalog = catalog_of(
        prompt("my.docs/review.pr", "Look over a change", gateway_name="my_docs__review_pr_1f3a"),
        prompt("my.docs/review", "Review"),
        prompt("my.docs/pr", "Login bug"),
        prompt("eng/review-pr", "Review PR"),
        prompt("eng/review_pr", "Second opinion"),
        prompt("eng/Daily Standup", "Morning"),
        prompt("eng/Daily", "Daily"),
        prompt("café team/обзор", "Overview"),
        prompt("other/обзор", "Overview"),
    )
    catalog.index.set_uses({"eng/review-pr": 99, "my.docs/review": 99, "other/обзор": 99})
    return catalog


@pytest.mark.parametrize(
    ("command", "first"),
    [
        ('/mcp__my_docs__review.pr "login bug"', "my.docs/review.pr"),
        ("/my.docs:review.pr (MCP)", "my.docs/review.pr"),
        ("/my.docs.review.pr", "my.docs/review.pr"),
        ("/mcp.my.docs.review.pr", "my.docs/review.pr"),
        ('/review.pr --topic="login bug"', "my.docs/review.pr"),
        ("/my.docs_review.pr", "my.docs/review.pr"),
        ('/prompt review.pr topic="login bug"', "my.docs/review.pr"),
        ('/my_docs:review_pr "login bug"', "my.docs/review.pr"),
        ('@my.docs/review.pr "login bug"', "my.docs/review.pr"),
        ("@review.pr", "my.docs/review.pr"),
        ("my_docs__review_pr_1f3a", "my.docs/review.pr"),
        ("/mcp__promptshelf__my_docs__review_pr_1f3a x", "my.docs/review.pr"),
        ("/mcp__named_otherwise__review.pr", "my.docs/review.pr"),
        ("`/mcp__eng__review_pr`", "eng/review_pr"),
        ("/mcp__eng__review-pr", "eng/review-pr"),
        ("/review pr", "my.docs/review"),
        ("/review src/pr", "my.docs/review"),
        ("/mcp__my_docs__review pr", "my.docs/review"),
        ("/mcp__eng__Daily_Standup today", "eng/Daily Standup"),
        ("/Daily-Standup", "eng/Daily Standup"),
        ("/Daily Standup today", "eng/Daily Standup"),
        ("/prompt 'Daily Standup' day=today", "eng/Daily Standup"),
        ("/mcp__caf__team__обзор", "café team/обзор"),
        ("@café team/обзор", "café team/обзор"),
        ("/mcp__eng__Daily_Stan", "eng/Daily Standup"),
    ],
)
def test_a_pasted_command_finds_its_prompt_first(catalog, command, first):
    results = catalog.search(command)
    assert (results.ids[0], results.correction, results.partial) == (first, None, False)
