"""Markdown from a server, without raw HTML, images or anything else that acts by itself."""

from markdown_it import MarkdownIt
from markupsafe import Markup

_parser = MarkdownIt("js-default", {"breaks": True}).disable("image")


def to_html(text: str) -> Markup:
    tokens = _parser.parse(text)
    for token in tokens:
        token.attrs.pop("style", None)  # table alignment, which the page's policy forbids
        if token.type in ("heading_open", "heading_close"):
            # The prompt's headings are no part of this page's outline.
            token.attrs["class"], token.tag = f"heading {token.tag}", "p"
            if token.type == "heading_close":
                token.attrs.clear()
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
    return Markup(_parser.renderer.render(tokens, _parser.options, {}))
