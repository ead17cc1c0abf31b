"""Turns what an OpenID provider says about a person into a caller."""

from collections.abc import Mapping
from typing import Any

from promptshelf.access.caller import Caller, Role
from promptshelf.errors import Forbidden
from promptshelf.settings import Settings

_NAME_CLAIMS = ("name", "preferred_username", "email", "sub")


def caller_from(claims: Mapping[str, Any], settings: Settings) -> Caller:
    name = next(str(claims[key]) for key in _NAME_CLAIMS if claims.get(key))
    role = _role(_values(claims, settings.oidc_roles_claim), settings)
    groups = _values(claims, settings.oidc_groups_claim)
    return Caller(f"{claims['iss']}#{claims['sub']}", name, role, groups, is_signed_in=True)


def _role(values: frozenset[str], settings: Settings) -> Role:
    if values.intersection(settings.oidc_admins):
        return Role.ADMIN
    if values.intersection(settings.oidc_editors):
        return Role.EDITOR
    if values.intersection(settings.oidc_viewers) or not settings.oidc_viewers:
        return Role.VIEWER
    raise Forbidden("Your account has no role in Promptshelf; ask an admin for one.")


def _values(claims: Mapping[str, Any], path: str) -> frozenset[str]:
    """Dots lead into nested claims. A name can hold dots too, as one that is a URL does."""
    match claims.get(path):
        case str(value):
            return frozenset([value])
        case list(values) | dict(values):
            return frozenset(map(str, values))
    for name, nested in claims.items():
        if path.startswith(f"{name}.") and isinstance(nested, dict):
            return _values(nested, path.removeprefix(f"{name}."))
    return frozenset()
