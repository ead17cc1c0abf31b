import json
import subprocess
import sys

import pytest


@pytest.fixture
def run(tmp_path, pytestconfig):
    def run(*rows):
        corpus = tmp_path / "corpus.jsonl"
        corpus.write_text("".join(json.dumps(row) + "\r\n" for row in rows), encoding="utf-8-sig")
        command = [sys.executable, "-m", "benchmarks.relevance", corpus]
        return subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)

    return run


def test_a_findable_corpus_passes(run):
    result = run({"title": "Weekly summary", "text": ""}, {"title": "Commit message", "text": ""})
    assert (result.returncode, result.stdout.count("100.0%")) == (0, 4)


def test_a_share_under_the_target_fails(run):
    result = run(*[{"title": "Weekly summary", "text": ""}] * 4)
    assert (result.returncode, result.stdout.count("75.0%")) == (1, 4)


def test_a_bad_line_is_named(run):
    result = run({"title": "Weekly summary"})
    assert result.returncode == 2
    assert "line 1 needs a title and a text" in result.stderr
