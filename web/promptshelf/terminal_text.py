"""Text from a server or a model, made safe for a terminal and a CI log."""

import re

CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")  # all but the tab and the line feed


def inert(line: str) -> str:
    """The line with escapes, so that it cannot move the cursor or give a CI runner a command."""
    shown = "".join(char if char.isprintable() else repr(char)[1:-1] for char in line)
    return shown.replace("##[", "## [").replace("##vso[", "## vso[")


def one_line(text: str) -> str:
    return " ".join(CONTROL.sub(" ", text).split())
