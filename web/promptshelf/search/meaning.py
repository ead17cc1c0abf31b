"""Search by meaning: a loaded model, the prompts' vectors, and which prompts still need one."""

import threading
from collections import defaultdict
from collections.abc import Iterable

from promptshelf.search.model_files import ModelFiles
from promptshelf.search.snapshot import IndexedPrompt


class Meaning:
    def __init__(self, files: ModelFiles) -> None:
        # Imported here, so that an app without a model never loads numpy or onnxruntime.
        from promptshelf.search.embedding_model import EmbeddingModel
        from promptshelf.search.vectors import Vectors

        self.model = EmbeddingModel(files)
        self.vectors = Vectors(self.model.dimensions)
        self._lock = threading.Lock()
        self._pending: defaultdict[str, dict[str, IndexedPrompt]] = defaultdict(dict)  # by server
        self._changed: list[IndexedPrompt] = []

    def expect(self, prompts: list[IndexedPrompt]) -> None:
        """These are new or changed. A changed one keeps its old vector meanwhile."""
        with self._lock:
            self._changed += prompts
            for prompt in prompts:
                self._pending[prompt.server_id][prompt.id] = prompt

    def forget(self, prompts: Iterable[IndexedPrompt]) -> None:
        with self._lock:
            for prompt in prompts:
                self._pending[prompt.server_id].pop(prompt.id, None)
                self.vectors.discard(prompt.id)

    def take_changed(self) -> list[IndexedPrompt]:
        """The prompts expected since the last call."""
        with self._lock:
            changed, self._changed = self._changed, []
            # One that changed twice is here twice, and `supply` takes only the later.
            return [each for each in changed if self._pending[each.server_id].get(each.id) is each]

    def supply(self, prompt: IndexedPrompt, vector: bytes) -> None:
        """Does nothing if the prompt has changed again, or gone, since it was taken."""
        with self._lock:
            pending = self._pending[prompt.server_id]
            if pending.get(prompt.id) is not prompt:
                return
            if vector:
                self.vectors.put(prompt, vector)
            else:
                self.vectors.discard(prompt.id)
            del pending[prompt.id]
            if not pending:
                del self._pending[prompt.server_id]  # an emptied dict keeps its memory

    def count_pending(self, servers: frozenset[str]) -> int:
        with self._lock:
            return sum(len(each) for id, each in self._pending.items() if id in servers)
