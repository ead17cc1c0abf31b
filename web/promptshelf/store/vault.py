"""Encrypts credentials with a key that is kept outside the database."""

import base64
import hashlib
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from promptshelf.errors import Unavailable


class Vault:
    def __init__(self, key: Callable[[], str]) -> None:
        """`key` is called on first use, so that an app with no credentials makes no key file."""
        self._key = key

    def seal(self, text: str) -> str:
        return self._cipher.encrypt(text.encode()).decode()

    def unseal(self, sealed: str) -> str:
        try:
            return self._cipher.decrypt(sealed).decode()
        except InvalidToken as error:
            raise Unavailable(
                "Its stored credentials were encrypted with another key: set "
                "PROMPTSHELF_SECRET_KEY to that key, or enter them again."
            ) from error

    @cached_property
    def _cipher(self) -> Fernet:
        return Fernet(base64.urlsafe_b64encode(hashlib.sha256(self._key().encode()).digest()))


def key_from_file(path: Path) -> str:
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)
        path.write_text(secrets.token_urlsafe(32))
    return path.read_text().strip()
