import numpy as np

from promptshelf.search.snapshot import IndexedPrompt
from promptshelf.search.vectors import Vectors


def test_the_shortlist_finds_the_nearest_among_the_visible_in_any_order_of_arrival():
    values = np.random.default_rng(0).integers(-100, 100, (6000, 384), dtype=np.int8)
    prompts = [IndexedPrompt(0, str(n), "ab"[n % 2], (), "prompt") for n in range(len(values))]
    query = values[:8].sum(axis=0, dtype=np.float32)
    query /= np.linalg.norm(query)
    answers = []
    for step in (1, -1):
        vectors = Vectors(384)
        for prompt, vector in zip(prompts[::step], values[::step], strict=True):
            vectors.put(prompt, vector.tobytes())
        vectors.discard("2")
        answers.append(list(vectors.nearest(query, ["a"], None, count=30, least=0).items()))

    assert answers[0] == answers[1]
    assert {id for id, cosine in answers[0] if cosine > 0.25} == {"0", "4", "6"}
    assert list(vectors.nearest(query, ["a"], ["1", "2", "4"], count=30, least=0)) == ["4"]
