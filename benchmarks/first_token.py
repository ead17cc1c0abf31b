"""How long a model's first word takes to get from its provider onto the page.

    PYTHONPATH=tests python -m benchmarks.first_token

The app is a process of its own, the page is in Chromium, and the provider is scripted. It notes the
time just before it writes the word, and the page notes when the word enters its document.
"""

import statistics
import tempfile
from pathlib import Path

from support.app import AppProcess
from support.browser import chromium
from support.library import save
from support.provider import Reply, ScriptedProvider

MODELS = ("openai:scripted", "anthropic:scripted")
RUNS = 20
TARGET_MS = 50

_WATCH = """word => {
  window.arrival = new Promise((resolve) => new MutationObserver((_, observer) => {
    if (!document.querySelector("#run-0-text")?.textContent.includes(word)) return;
    observer.disconnect();
    resolve(Date.now());
  }).observe(document.querySelector("#answers"), { childList: true, subtree: true }));
}"""


def delay_ms(page, provider, word):
    provider.replies = [Reply(f"{word} and the rest", pause=0.2)]
    page.evaluate(_WATCH, word)
    page.click("#run-model")
    arrived_at = page.evaluate("window.arrival")
    page.wait_for_selector("#run-0 .figures-line")
    return arrived_at - provider.first_words_at[-1] * 1000


def main():
    with tempfile.TemporaryDirectory() as name, ScriptedProvider() as provider:
        folder = Path(name)
        library = save(folder / "library", {"greet.md": "Say hello."})
        options = ["--prompts", library, "--embedding-model", "off"]
        options += [f"--model={model}" for model in MODELS]
        with AppProcess(folder, *options, env=provider.environment) as app, chromium() as browser:
            page = browser.new_page()
            page.goto(f"{app.url}/prompts/{app.settle().prompt('greet')['id']}")
            for model in MODELS:
                page.select_option("[name=model]", model)
                delays = [delay_ms(page, provider, f"{model}-{n}.") for n in range(RUNS)]
                first, median, slowest = delays[0], statistics.median(delays), max(delays)
                print(
                    f"{model}: first run {first:.0f} ms, median {median:.0f} ms, "
                    f"slowest {slowest:.0f} ms of {RUNS}; the target is {TARGET_MS} ms"
                )


if __name__ == "__main__":
    main()
