"""How often a half-remembered title finds its prompt in the top three.

python -m benchmarks.relevance FILE.jsonl
"""

import argparse
import random
import re
import sys
from collections.abc import Callable
from pathlib import Path
from string import ascii_lowercase

from benchmarks.corpus import add_model_option, best, build_index, read_corpus
from promptshelf.search import Document, SearchIndex

TARGET = 0.97
TOP = 3
LONG_WORD = re.compile(r"[^\W\d_]{4,}")

# Makes a query from a title, or None when the title does not allow that kind.
Distortion = Callable[[str, random.Random], str | None]


def exact_title(title: str, _: random.Random) -> str:
    return title


def reordered_words(title: str, chance: random.Random) -> str | None:
    words = title.split()
    if len(set(words)) < 2:
        return None
    while words == title.split():
        chance.shuffle(words)
    return " ".join(words)


def one_typo(title: str, chance: random.Random) -> str | None:
    """Drops, adds, replaces or swaps a letter, anywhere in a word of four or more."""
    words = list(LONG_WORD.finditer(title))
    if not words:
        return None
    word = chance.choice(words)
    while True:
        at = chance.randrange(word.start(), word.end())
        letter = chance.choice(ascii_lowercase if word[0].isascii() else word[0])
        before, here, after = title[:at], title[at], title[at + 1 :]
        typos = [before + after, before + letter + here + after, before + letter + after]
        if at + 1 < word.end():
            typos.append(before + after[0] + here + after[1:])
        if (typo := chance.choice(typos)).lower() != title.lower():
            return typo


def unfinished_last_word(title: str, chance: random.Random) -> str | None:
    """Keeps at least three letters of the last word, and drops at least one."""
    words = list(re.finditer(r"[^\W_]+", title))
    if not words or len(words[-1][0]) < 4:
        return None
    return title[: chance.randrange(words[-1].start() + 3, words[-1].end())]


def one_more_word(vocabulary: list[str]) -> Distortion:
    def two_words_and_another(title: str, chance: random.Random) -> str | None:
        """The other word is drawn from all the texts, so common ones come up most."""
        return f"{title} {chance.choice(vocabulary)}" if len(title.split()) == 2 else None

    return two_words_and_another


def measure(
    index: SearchIndex, documents: list[Document], distort: Distortion, seed: int
) -> tuple[int, list[tuple[str, str]]]:
    """The number of queries, and the query and title of each miss."""
    chance = random.Random(seed)
    asked, misses = 0, []
    for document in documents:
        if text := distort(document.title, chance):
            asked += 1
            if document.id not in best(index, text, TOP):
                misses.append((text, document.title))
    return asked, misses


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path, help="JSON lines, each with a title and a text")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--misses", action="store_true", help="list the queries that missed")
    add_model_option(parser)
    options = parser.parse_args(arguments)
    try:
        documents = read_corpus(options.file)
    except (OSError, ValueError) as error:
        parser.error(f"cannot read {options.file}: {error}")
    index = build_index(documents, options.embedding_model)
    words = [word for each in documents for word in LONG_WORD.findall(f"{each.title} {each.text}")]
    distortions = [exact_title, reordered_words, one_typo, unfinished_last_word]
    print(f"{len(documents):,} prompts, seed {options.seed}, target {TARGET:.0%} in the top {TOP}")
    passed = True
    for distort in [*distortions, one_more_word(words or ["prompt"])]:
        asked, misses = measure(index, documents, distort, options.seed)
        found = asked - len(misses)
        share = f"{found / asked:.1%}" if asked else "n/a"
        print(f"{distort.__name__.replace('_', ' '):<23}{share:>7}  {found:,} of {asked:,}")
        for text, title in misses if options.misses else ():
            print(f"    {text!r} missed {title!r}")
        passed &= found >= TARGET * asked
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
