import threading
from concurrent.futures import ThreadPoolExecutor

import pytest


def test_an_update_replaces_and_removes_by_id(catalog_of, prompt):
    catalog = catalog_of(prompt("s/a", "Apricot", tags=("old",)), prompt("s/b", "Banana"))
    assert catalog.search().tag_counts == {"old": 1}
    catalog.index.update(
        iter([prompt("s/a", "Draft"), prompt("s/a", "Cherry", tags=("new",))]), ["s/b", "s/never"]
    )
    assert catalog.ids() == catalog.ids("cherry") == ["s/a"]
    assert catalog.search().tag_counts == {"new": 1}
    for gone in ("apricot", "draft", "banana", "bananna"):
        assert (catalog.ids(gone), catalog.search(gone).correction) == ([], None)


def test_a_failed_update_changes_nothing(catalog_of, prompt):
    def interrupted():
        yield prompt("s/b", "Banana pie")
        raise ConnectionError

    catalog = catalog_of(prompt("s/a", "Apple pie"))
    with pytest.raises(ConnectionError):
        catalog.index.update(interrupted(), removed=["s/a"])
    catalog.index.update([prompt("s/c", "Cherry pie")])
    assert catalog.ids("pie", sort="name") == ["s/a", "s/c"]


def test_searches_see_whole_updates(catalog_of, prompt):
    def batch(number):
        return [prompt(f"s/{number}-{n}", "Pie") for n in range(10)]

    def churn():
        for number in range(20):
            catalog.index.update(batch(number + 1), [each.id for each in batch(number)])

    catalog = catalog_of(*batch(0))
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(churn)
        while not writing.done():
            ids = catalog.ids("pie")
            assert (len(ids), len({id.split("-")[0] for id in ids})) == (10, 1)
        writing.result()
    assert sorted(catalog.ids("pie")) == [each.id for each in batch(20)]


def test_the_index_works_on_after_it_has_gone_idle(catalog_of, prompt):
    catalog = catalog_of(prompt("s/0", "Pie"))
    for number in range(1, 10):
        catalog.index.update([prompt(f"s/{number}", "Pie")])
    before = catalog.ids("pie")
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer) and thread.function.__name__ == "_settle":
            thread.join()
    assert catalog.ids("pie") == before
    catalog.index.update([], removed=before[:1])
    assert catalog.ids("pie") == before[1:]


def test_the_end_of_a_two_megabyte_text_is_searchable(catalog_of, prompt):
    text = "filler " * 285_000 + "x" * 5_000 + " zeppelin"
    assert catalog_of(prompt("s/a", text=text)).ids("zeppelin") == ["s/a"]
