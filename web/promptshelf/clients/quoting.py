"""How editors spell names and quote values in a command."""

import re


def normalise(name: str, also_allowed: str = "") -> str:
    """These clients count in UTF-16, so a character beyond U+FFFF gives two underscores."""
    forbidden = f"[^A-Za-z0-9_{also_allowed}-]"
    return re.sub(forbidden, lambda found: "__" if ord(found[0]) > 0xFFFF else "_", name)


def quote_without_escapes(value: str, marks: str) -> str | None:
    """For clients that know these quotation marks, but no escapes."""
    if value and not re.search(rf"[\s{marks}]", value):
        return value
    return next((f"{mark}{value}{mark}" for mark in marks if mark not in value), None)


def shell_word(value: str) -> str:
    return value if re.fullmatch(r"[\w@%+=:,./-]+", value) else double_quoted(value, '\\"$`')


def double_quoted(value: str, special: str) -> str:
    return '"' + re.sub(f"[{re.escape(special)}]", r"\\\g<0>", value) + '"'
