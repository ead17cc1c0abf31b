import random

import pytest

SORTS = ["best", "used", "changed", "name"]


@pytest.fixture(scope="module")
def crowd(prompt):
    """Full of ties: one title, three times of change, and one server far larger than the rest."""
    servers = ["big"] * 280 + ["a", "b", "c", "d"] * 5
    return [
        prompt(f"{server}/p{n}", "Same title", changed_at=n % 3, tags=("odd",) * (n % 2))
        for n, server in enumerate(servers)
    ]


@pytest.fixture(scope="module")
def replicas(catalog_of, crowd):
    """The same prompts, indexed at once and by a long history."""
    tidy, worn = catalog_of(*crowd), catalog_of(*reversed(crowd))
    for seed in range(5):
        worn.index.update(random.Random(seed).sample(crowd, 70))
    for catalog in (tidy, worn):
        catalog.index.set_uses({each.id: 1 + n % 2 for n, each in enumerate(crowd[::11])})
    return tidy, worn


@pytest.mark.parametrize("sort", SORTS)
@pytest.mark.parametrize("text", ["", "same", "title zzzzz"])
def test_pages_from_either_replica_join_up(replicas, crowd, text, sort):
    options = {"sort": sort, "starred": frozenset({"big/p7", "c/p282"})}
    whole = replicas[0].ids(text, limit=1000, **options)
    pages = [replicas[n % 2].ids(text, limit=23, offset=23 * n, **options) for n in range(15)]
    assert [id for page in pages for id in page] == whole
    assert sorted(whole) == sorted(each.id for each in crowd)


@pytest.mark.parametrize("text", ["", "same"])
@pytest.mark.parametrize("page", [{"limit": 0}, {"offset": 10**30}])
def test_an_empty_page_still_counts(replicas, text, page):
    results = replicas[0].search(text, **page)
    assert (results.ids, results.total, results.tag_counts) == ([], 300, {"odd": 150})


def test_the_catalog_leads_with_starred_then_used_then_new(catalog_of, prompt):
    catalog = catalog_of(*(prompt(f"s/{n}", changed_at=n) for n in range(5)))
    catalog.index.set_uses({"s/1": 2, "s/2": 1})
    assert catalog.ids(starred=frozenset({"s/0"})) == ["s/0", "s/1", "s/2", "s/4", "s/3"]


def test_a_large_busy_server_does_not_bury_the_rest(catalog_of, crowd):
    catalog = catalog_of(*crowd)
    catalog.index.set_uses({each.id: 5 for each in crowd if each.server_id == "big"})
    assert {id.split("/")[0] for id in catalog.ids()} == catalog.servers


@pytest.mark.parametrize("text", ["", "pie"])
@pytest.mark.parametrize(("sort", "order"), [("used", "cba"), ("changed", "bac"), ("name", "abc")])
def test_sorts(catalog_of, prompt, text, sort, order):
    catalog = catalog_of(
        prompt("s/a", "apple pie", changed_at=2),
        prompt("t/b", "Éclair pie", changed_at=3),
        prompt("s/c", "Fig pie", changed_at=1),
    )
    catalog.index.set_uses({"s/c": 1})
    assert "".join(id[-1] for id in catalog.ids(text, sort=sort)) == order


@pytest.mark.parametrize("sort", SORTS)
@pytest.mark.parametrize("text", ["", "pie"])
def test_each_count_ignores_its_own_filter_only(catalog_of, prompt, text, sort):
    tags = {"a/1": "xy", "a/2": "y", "a/3": "x", "b/4": "xz", "c/5": "z"}
    catalog = catalog_of(*(prompt(id, "Pie", tags=tuple(each)) for id, each in tags.items()))
    catalog.index.set_uses(dict.fromkeys(tags, 1))
    only = frozenset(tags) - {"a/3"}
    results = catalog.search(text, server_id="a", tag="x", only=only, sort=sort, starred=only)
    assert (results.ids, results.total) == (["a/1"], 1)
    assert results.server_counts == {"a": 1, "b": 1}
    assert results.tag_counts == {"y": 2, "x": 1}


@pytest.mark.parametrize("text", ["", "review"])
@pytest.mark.parametrize("option", [{"tag": "no"}, {"server_id": "no"}, {"only": frozenset()}])
def test_a_filter_that_nothing_passes_is_empty(team, text, option):
    assert team.search(text, **option).total == 0


@pytest.mark.parametrize("text", ["", "pie"])
def test_every_server_and_tag_is_counted(catalog_of, prompt, text):
    catalog = catalog_of(*(prompt(f"s{n}/p", "Pie", tags=(f"t{n:03}", "z")) for n in range(500)))
    results = catalog.search(text)
    assert len(results.server_counts) == 500
    assert results.tag_counts == {"z": 500} | {f"t{n:03}": 1 for n in range(500)}


@pytest.mark.parametrize("sort", SORTS)
@pytest.mark.parametrize("text", ["", "pie"])
def test_kinds_filter_and_are_counted(catalog_of, prompt, text, sort):
    catalog = catalog_of(
        prompt("a/1", "Pie", kind="skill", tags=("x",)),
        prompt("a/2", "Pie", kind="agent", tags=("x", "y")),
        prompt("a/3", "Pie", kind="skill"),
        prompt("b/4", "Pie", tags=("x",)),
    )
    catalog.index.set_uses({"a/2": 1})
    results = catalog.search(text, kind="skill", tag="x", sort=sort)
    assert (results.ids, results.server_counts, results.tag_counts) == (["a/1"], {"a": 1}, {"x": 1})
    assert results.kind_counts == {"skill": 1, "agent": 1, "prompt": 1}
    assert catalog.index.kinds(frozenset("b")) == {"prompt"}


@pytest.mark.parametrize("sort", SORTS)
@pytest.mark.parametrize("visible", ["", "eng", "eng docs intl security"])
def test_hidden_servers_might_as_well_not_exist(team, catalog_of, visible, sort):
    servers = frozenset(visible.split())
    alone = catalog_of(*(each for each in team.documents.values() if each.server_id in servers))
    options = {"visible": servers, "sort": sort, "starred": frozenset({"platform/review_tf"})}
    for text in ["", "review", "terrafrom", "terra", "review terraform", "/platform:review_tf"]:
        seen, expected = team.search(text, **options), alone.search(text, **options)
        assert vars(seen) | {"highlighter": None} == vars(expected) | {"highlighter": None}


@pytest.mark.parametrize("sort", ["best", "used"])
def test_thousands_of_used_prompts_keep_their_order(catalog_of, prompt, sort):
    documents = [prompt(f"s/{n}", "Pie" if n % 8 else "Tart") for n in range(2500)]
    catalog = catalog_of(*documents)
    catalog.index.set_uses({each.id: 1 + n // 100 for n, each in enumerate(documents)})
    whole = catalog.ids("pie", sort=sort, limit=1000)
    assert [int(id[2:]) // 100 for id in whole[::200]] == [24, 22, 20, 18, 15]
    for limit in (20, 220, 400):
        assert catalog.ids("pie", sort=sort, limit=limit) == whole[:limit]
