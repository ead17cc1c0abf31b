"""The slash command that calls a prompt in each client, with what it cannot carry."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from promptshelf.catalog.descriptor import Argument
from promptshelf.catalog.entry import Entry

GATEWAY_SERVER_NAME = "promptshelf"
MAX_VALUE_LENGTH = 4000
_CONTROL = re.compile("[\0-\x08\n-\x1f\x7f-\x9f\u2028\u2029]")
_USE_TEXT = "Copy the rendered text instead."

Quote = Callable[[str], str | None]  # None for a value that the client cannot take


@dataclass(frozen=True)
class Target:
    server: str
    name: str
    arguments: Sequence[Argument] = ()
    values: Mapping[str, str] = field(default_factory=dict)
    message_count: int = 0  # 0 until it has been rendered

    @classmethod
    def of(
        cls,
        entry: Entry,
        values: Mapping[str, str] | None = None,
        message_count: int = 0,
        *,
        via_gateway: bool = False,
    ) -> "Target":
        server, name = entry.server.name, entry.name
        if via_gateway:
            server, name = GATEWAY_SERVER_NAME, entry.prompt.gateway_name
        return cls(server, name, entry.arguments, values or {}, message_count)

    @property
    def given(self) -> list[tuple[Argument, str]]:
        return [(a, self.values[a.name]) for a in self.arguments if a.name in self.values]


@dataclass
class Command:
    text: str
    warnings: list[str] = field(default_factory=list)
    hint: str = ""

    def __post_init__(self) -> None:
        # A pasted line break would send the command early, and run the rest.
        self.text = _CONTROL.sub(" ", self.text)

    @property
    def note(self) -> str | None:
        return " ".join([*self.warnings, self.hint]).strip() or None

    def add_positional(self, target: Target, quote: Quote) -> None:
        """Values go in declared order, and stop at the first one that is left out."""
        given = target.given
        for position, (argument, value) in enumerate(given):
            expected = target.arguments[position]
            is_in_place = argument == expected
            if not (is_in_place and self._add(argument, value, quote)):
                if dropped := given[position + is_in_place :]:
                    labels = ", ".join(each.label for each, _ in dropped)
                    self.warnings.append(
                        f"Values go by position, so those after {expected.label} "
                        f"are left out: {labels}."
                    )
                return

    def add_named(self, target: Target, prefix: str, quote: Quote) -> None:
        for argument, value in target.given:
            if re.fullmatch(r"[\w.-]+", argument.name):
                self._add(argument, value, quote, f"{prefix}{argument.name}=")
            else:
                self.warnings.append(f"{argument.label} has a name that a command cannot carry.")

    def warn_of_spaces(self, name: str) -> None:
        if re.search(r"\s", name):
            self.warnings.append(
                "The name has a space, so current releases may not run it; use its gateway name."
            )

    def _add(self, argument: Argument, value: str, quote: Quote, key: str = "") -> bool:
        if len(value) > MAX_VALUE_LENGTH:
            reason = f"has over {MAX_VALUE_LENGTH:,} characters, which is too long for a command"
        elif _CONTROL.search(value):
            obstacle = "line breaks" if re.search("[\r\n]", value) else "control characters"
            reason = f"has {obstacle}, which a command cannot carry"
        elif (quoted := quote(value)) is None:
            reason = "has a quote that this client cannot escape" if value else "is empty"
            reason += ", so it is left out"
        else:
            self.text += f" {key}{quoted}"
            return True
        self.warnings.append(f"{argument.label} {reason}. {_USE_TEXT}")
        return False


def normalise(name: str, also_allowed: str = "") -> str:
    """These clients count in UTF-16, so a character beyond U+FFFF gives two underscores."""
    forbidden = f"[^A-Za-z0-9_{also_allowed}-]"
    return re.sub(forbidden, lambda found: "__" if ord(found[0]) > 0xFFFF else "_", name)


def claude_code(target: Target) -> Command:
    name = re.sub(r"\s", "_", target.name)
    command = Command(f"/mcp__{normalise(target.server)}__{name}")
    bare_length = len(command.text)
    command.warn_of_spaces(target.name)
    command.add_positional(target, lambda value: _quote_unescaped(value, '"') if value else None)
    if '"' in command.text[bare_length:]:
        command.warnings.append(f"Current releases split a quoted value at spaces. {_USE_TEXT}")
    return command


def vscode(target: Target) -> Command:
    name = f"{normalise(target.server, '.')}.{normalise(target.name, '.')}"
    asks = " and asks for the arguments" if target.arguments else ""
    return Command(f"/{name}", hint=f"The menu lists it as /mcp.{name}{asks}.")


def gemini_cli(target: Target) -> Command:
    command = Command("/" + "-".join(target.name.split()))
    command.add_named(target, "--", lambda value: _escape(value, '\\"') if value else None)
    if target.message_count > 1:
        command.warnings.append(f"Gemini CLI uses only the first message. {_USE_TEXT}")
    return command


def zed(target: Target) -> Command:
    command = Command(
        f"/{target.server}.compact" if target.name == "compact" else f"/{target.name}"
    )
    command.warn_of_spaces(target.name)
    if len(target.arguments) > 1:
        command.warnings.append(f"Zed hides prompts with two or more arguments. {_USE_TEXT}")
    else:
        command.add_positional(target, lambda value: value or None)
    return command


def goose(target: Target) -> Command:
    command = Command(f"/prompt {_shell_word(target.name)}")
    command.add_named(target, "", _shell_word)
    return command


def opencode(target: Target) -> Command:
    command = Command(f"/{normalise(target.server)}:{normalise(target.name)}")
    command.add_positional(target, lambda value: _quote_unescaped(value, "\"'"))
    if target.arguments:
        command.hint = "opencode fills in values after the server has answered, not before."
    return command


def kiro(target: Target) -> Command:
    # Kiro splits at the first slash, so a server with one in its name cannot be named.
    can_name_server = not re.search(r"[/\s]", target.server)
    command = Command(f"@{target.server}/{target.name}" if can_name_server else f"@{target.name}")
    if not can_name_server:
        command.warnings.append(
            "Kiro cannot name this server, so the prompt's name must be unique."
        )
    command.warn_of_spaces(target.name)
    command.add_positional(target, _shell_word)
    return command


def _quote_unescaped(value: str, marks: str) -> str | None:
    """For clients that know these quotation marks, but no escapes."""
    if value and not re.search(rf"[\s{marks}]", value):
        return value
    return next((f"{mark}{value}{mark}" for mark in marks if mark not in value), None)


def _shell_word(value: str) -> str:
    return value if re.fullmatch(r"[\w@%+=:,./-]+", value) else _escape(value, '\\"$`')


def _escape(value: str, special: str) -> str:
    return '"' + re.sub(f"[{re.escape(special)}]", r"\\\g<0>", value) + '"'
