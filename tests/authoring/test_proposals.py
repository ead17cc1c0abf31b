"""Reading a proposal, and withdrawing it."""

import shutil

import pytest

from promptshelf.access.tokens import create_token
from support.shared_app import SharedApp

pytestmark = pytest.mark.slow


@pytest.fixture
def servers(repository):
    repository.commit({"prompts/a.md": "Check the code.\n"})
    settings = {"git": f"{repository.url}#:prompts", "editable": True, "groups": ["eng"]}
    return {"team": {"promptshelf": settings}}


@pytest.fixture
def app(tmp_path, servers):
    with SharedApp(tmp_path, servers) as app:
        app.admin.settle()
        yield app


def propose(person):
    """Returns the address of the proposal's page."""
    url = person.prompt("a")["url"]
    form = person.get(f"{url}/source") | {"text": "Review the code.\n", "message": "Sharper"}
    return person.http.post(f"{url}/edit", data=form).headers["location"]


def branches(repository):
    return repository.git("branch", "--list", "promptshelf/*").split()


def test_those_who_see_a_repository_read_its_proposals(app):
    url, reader = propose(app.holder("editor", "eng")), app.holder("viewer", "eng")

    page = reader.http.get(url).text

    assert f'href="{url}"' in reader.http.get(reader.prompt("a")["url"]).text
    assert "<del>Check</del><ins>Review</ins> the code." in page
    assert "Withdraw" not in page
    assert app.holder("editor").http.get(url).status_code == 404


def test_a_proposed_new_file_is_all_additions(app):
    library = app.admin.servers()["team"]["id"]
    form = {"path": "b.md", "text": "Plan it."}

    page = app.admin.http.post(f"/prompts/new?library={library}", data=form, follow_redirects=True)

    assert "<ins>Plan it.</ins>" in page.text


def test_another_clone_fetches_the_branch_or_says_why_it_cannot(app, servers, repository, tmp_path):
    url, away = propose(app.admin), tmp_path / "away"
    app.stop()
    shutil.rmtree(app.core.settings.data_folder("clones"))

    with SharedApp(tmp_path, servers) as again:
        again.admin.refresh("team")
        repository.folder.rename(away)
        assert "The change cannot be shown" in again.admin.http.get(url).text
        away.rename(repository.folder)
        assert "<ins>Review</ins>" in again.admin.http.get(url).text


def test_only_its_author_or_an_admin_withdraws_a_proposal(app, repository):
    author = app.as_token(create_token(app.db, "author", "editor", ["eng"]))
    namesake = app.as_token(create_token(app.db, "author", "editor", ["eng"]))
    for person in (author, app.admin):
        url = propose(author)
        assert namesake.http.post(f"{url}/withdraw").status_code == 403
        assert len(branches(repository)) == 1

        page = person.http.post(f"{url}/withdraw", follow_redirects=True).text

        assert ("is withdrawn" in page, url in page) == (True, False)
        assert branches(repository) == []
        assert person.http.post(f"{url}/withdraw").status_code == 404


def test_withdrawing_keeps_a_commit_that_someone_added(app, repository):
    url = propose(app.admin)
    [branch] = branches(repository)
    repository.git("checkout", "--quiet", branch)
    added = repository.commit({"prompts/a.md": "Review it all.\n"})
    repository.git("checkout", "--quiet", "main")

    assert app.admin.http.post(f"{url}/withdraw").status_code == 409
    assert repository.git("rev-parse", branch).strip() == added
