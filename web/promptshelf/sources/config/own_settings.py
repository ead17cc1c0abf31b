"""Promptshelf's own settings, under the `promptshelf` key of a server's entry."""

from dataclasses import replace
from typing import Any, TypeVar, get_args

from promptshelf.sources.config.entry_fields import EntryFields
from promptshelf.sources.config.file_shapes import COMMAND_KEYS, URL_KEYS
from promptshelf.sources.documents import spelled_loosely
from promptshelf.sources.library.dialects import DIALECTS
from promptshelf.sources.library.location import library_at
from promptshelf.sources.spec import NOBODY, CaptureMode, Library, OAuthClient, ServerSpec

_SETTINGS = ("capture", "timeout", "protocol", "groups", "oauth", "prompts", "format")
_LONGEST_TIMEOUT = 86_400

Word = TypeVar("Word", bound=str)


def with_settings(spec: ServerSpec, entry: EntryFields) -> ServerSpec:
    settings = entry.within("promptshelf")
    capture: CaptureMode | None = _choice(settings, "capture", get_args(CaptureMode))
    return replace(
        spec,
        capture=capture,
        timeout=_timeout(settings),
        protocol="legacy"
        if _choice(settings, "protocol", ("auto", "legacy")) == "legacy"
        else "auto",
        groups=_groups(entry),
        oauth=_oauth(settings) or _client_oauth(entry),
    )


def library_of(entry: EntryFields) -> Library | None:
    """The folder of an entry that has `prompts` among its settings."""
    written = entry.get("promptshelf")
    settings = EntryFields(written if isinstance(written, dict) else {}, entry.variables)
    if not (path := settings.text("prompts")):
        return None
    if entry.get(*COMMAND_KEYS, *URL_KEYS):
        entry.complain("An entry with `prompts` takes no `command` or `url`.")
    return library_at(entry.variables.path(path), _choice(settings, "format", tuple(DIALECTS)))


def _choice(settings: EntryFields, key: str, words: tuple[Word, ...]) -> Word | None:
    if settings.get(key) is None:
        return None
    written = (settings.text(key) or "").lower()
    chosen = next((word for word in words if word == written), None)
    if chosen is None:
        settings.complain(f"The setting `{key}` must be one of: {', '.join(words)}.")
    return chosen


def _timeout(settings: EntryFields) -> float | None:
    if settings.get("timeout") is None:
        return None
    try:
        seconds = float(settings.text("timeout") or "")
    except ValueError:
        seconds = 0
    if 0 < seconds <= _LONGEST_TIMEOUT:
        return seconds
    settings.complain("The setting `timeout` must be a number of seconds above 0, up to a day.")
    return None


def _groups(entry: EntryFields) -> tuple[str, ...]:
    """A mistake here may be a misspelt restriction, so it hides the server from all but admins."""
    written = entry.get("promptshelf")
    if written is None:
        return ()
    if not isinstance(written, dict):
        entry.complain("`promptshelf` must be an object of names and values.")
        return NOBODY
    settings = spelled_loosely(written)
    if unknown := [key for key in settings if key not in _SETTINGS]:
        entry.complain(f"`{unknown[0]}` is not a setting; use one of: {', '.join(_SETTINGS)}.")
        return NOBODY
    groups = settings.get("groups", [])
    if not isinstance(groups, list) or not all(map(_is_group, groups)):
        entry.complain('The setting `groups` must be a list of names, such as ["platform"].')
        return NOBODY
    return tuple(dict.fromkeys(entry.scalar(group, "groups").strip() for group in groups))


def _is_group(name: Any) -> bool:
    return isinstance(name, str) and bool(name.strip()) and name.isprintable()


def _oauth(settings: EntryFields) -> OAuthClient | None:
    if settings.get("oauth") is None:
        return None
    oauth = settings.within("oauth")
    if oauth.values.keys() - {"clientid", "clientsecret", "scope", "grant"}:
        oauth.complain("The setting `oauth` takes only client_id, client_secret, scope and grant.")
    grant = _choice(oauth, "grant", ("authorization_code", "client_credentials"))
    client = _client(oauth)
    if client is None:
        oauth.complain("The setting `oauth` needs a `client_id`.")
    elif grant == "client_credentials":
        if not client.client_secret:
            oauth.complain("The grant client_credentials needs a `client_secret`.")
        return replace(client, grant="client_credentials")
    return client


def _client_oauth(entry: EntryFields) -> OAuthClient | None:
    """The registration that another client keeps in the entry itself."""
    written = entry.get("oauth", "auth")
    return _client(EntryFields(written, entry.variables)) if isinstance(written, dict) else None


def _client(oauth: EntryFields) -> OAuthClient | None:
    client_id = oauth.text("client_id")
    if not client_id:
        return None
    scopes = oauth.get("scope", "scopes")
    if isinstance(scopes, list):
        scope = " ".join(oauth.scalar(each, "scope") for each in scopes)
    else:
        scope = oauth.text("scope", "scopes") or ""
    return OAuthClient(client_id, oauth.text("client_secret"), scope or None)
