"""The options of `promptshelf serve`. Each is also a PROMPTSHELF_* variable."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field, HttpUrl, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from promptshelf.sources.spec import CaptureMode
from promptshelf.store.vault import key_from_file

STATE_FOLDER = Path(".promptshelf")


def _split_like_path(value: object) -> object:
    return [part for part in value.split(os.pathsep) if part] if isinstance(value, str) else value


Paths = Annotated[list[Path], NoDecode, BeforeValidator(_split_like_path)]
Seconds = Annotated[float, Field(gt=0, le=10**8)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PROMPTSHELF_", env_ignore_empty=True)

    config: Paths = []
    prompts: Paths = []
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    database: str | None = Field(None, repr=False)
    refresh: Seconds = 300
    timeout: Seconds = 30
    idle: Seconds = 600
    capture: CaptureMode = "used"
    anonymous: bool = False
    public_url: HttpUrl | None = None
    secret_key: SecretStr | None = None

    def database_url(self) -> str:
        return self.database or f"sqlite:///{state_folder() / 'promptshelf.db'}"

    def encryption_key(self) -> str:
        if self.secret_key:
            return self.secret_key.get_secret_value()
        return key_from_file(state_folder() / "secret.key")


def state_folder() -> Path:
    if not STATE_FOLDER.exists():
        STATE_FOLDER.mkdir(exist_ok=True)
        (STATE_FOLDER / ".gitignore").write_text("*\n")
    return STATE_FOLDER
