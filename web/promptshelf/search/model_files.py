"""Finds an embedding model's files: in a folder, in the hub's local cache, or on the hub."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx")  # the first is a quarter of the size
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class ModelFiles(NamedTuple):
    tokenizer: Path
    weights: Path


def locate(model: str) -> ModelFiles:
    """`model` is a folder or an id on the hub. Raises OSError if it cannot be had."""
    folder = Path(model).expanduser()
    if folder.is_dir() or not _HUB_ID.fullmatch(model):
        return _gather(lambda name: (folder / name).resolve(strict=True))

    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # or it calls the hub even when cached
    from huggingface_hub import hf_hub_download

    with suppress(OSError):  # a model that was downloaded once needs no network
        return _gather(lambda name: Path(hf_hub_download(model, name, local_files_only=True)))
    return _gather(lambda name: Path(hf_hub_download(model, name)))


def _gather(find: Callable[[str], Path]) -> ModelFiles:
    tokenizer = find(_TOKENIZER)
    with suppress(OSError):
        return ModelFiles(tokenizer, find(_WEIGHTS[0]))
    return ModelFiles(tokenizer, find(_WEIGHTS[1]))
