from dataclasses import replace

import pytest

from promptshelf.search import Document, Query, SearchIndex


def make_prompt(id, title="", description="", **fields):
    """`id` is `server/name`."""
    server, name = id.split("/", 1)
    blank = Document(id, server, server, name, title, description, "", (), "", "", 0)
    return replace(blank, **{"gateway_name": f"{server}__{name}", **fields})


class Catalog:
    """An index whose searches see every server unless they say otherwise."""

    def __init__(self, *documents):
        self.index = SearchIndex()
        self.index.update(documents)
        self.documents = {document.id: document for document in documents}
        self.servers = frozenset(document.server_id for document in documents)

    def search(self, text="", **options):
        return self.index.search(Query(text, **{"visible": self.servers, **options}))

    def ids(self, text="", **options):
        return self.search(text, **options).ids


@pytest.fixture(scope="session")
def prompt():
    return make_prompt


@pytest.fixture(scope="session")
def catalog_of():
    return Catalog


@pytest.fixture(scope="session")
def team():
    """Shared between tests, so never changed by one."""
    p = make_prompt
    return Catalog(
        p(
            "eng/review_pr",
            "Review a pull request",
            "Checks a diff against the style guide and lists risks first.",
            arguments="diff The unified patch",
            tags=("code-quality",),
        ),
        p("eng/commit", "Commit message", "Drafts a conventional commit from staged changes."),
        p("eng/parseHTTPReply"),
        p("eng/js", "JavaScript console", tags=("code-quality", "web")),
        p("eng/stories", "Writing user stories"),
        p(
            "platform/review_tf",
            "Review Terraform plan",
            "Explains what a plan will destroy or replace.",
            tags=("infrastructure", "code-quality"),
        ),
        p("security/threats", "Security review", "Threat-models a change.", tags=("web",)),
        p(
            "docs/weekly",
            "Weekly summary",
            text="Help me write the weekly message. Read every commit, then collect the pull "
            "requests still waiting for review and group them by owner.",
        ),
        p("docs/menu", "Café résumé"),
        p("docs/street", "Straße in Łódź"),
        p("docs/form", "Contact form builder"),
        p("docs/letter", "Letter from home"),
        p("docs/rocket", "🚀"),
        p("intl/ru", "Проверка нового кода", "Ещё одна проверка"),
        p("intl/zh", "代码审查助手", "检查Python代码"),
    )
