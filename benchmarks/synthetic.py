"""Seeded prompts and queries, with words as unevenly common as in real prose."""

import random
from functools import cache
from itertools import accumulate

_COMMON = """
    the a of to and for review code test write explain change error data plan query service
    release incident design security database commit report summary migration request
"""
_SYLLABLES = [consonant + vowel for consonant in "bcdfgklmnprstvz" for vowel in "aeiou"]


@cache
def _vocabulary() -> tuple[list[str], list[float]]:
    chance = random.Random(0)
    made_up = ("".join(chance.choices(_SYLLABLES, k=chance.randint(2, 5))) for _ in range(11_000))
    words = [*_COMMON.split(), *made_up]
    return words, list(accumulate(1 / rank for rank in range(3, len(words) + 3)))


def descriptor(server: int, number: int) -> dict[str, object]:
    chance = random.Random(f"{server}/{number}")
    vocabulary, weights = _vocabulary()

    def words(count: int) -> list[str]:
        return chance.choices(vocabulary, cum_weights=weights, k=count)

    title = words(4)
    return {
        "name": "_".join([*title[:3], str(number)]),
        "title": " ".join(title).capitalize(),
        "description": " ".join(words(16)).capitalize() + ".",
        "arguments": [
            {"name": "topic", "description": " ".join(words(5)), "required": True},
            {"name": "tone", "description": " ".join(words(5))},
        ],
    }


def _queries(count: int) -> list[str]:
    """In equal shares: a title, one word, two words reversed, an unfinished word, and a typo."""
    found = []
    for number in range(count):
        words = str(descriptor(0, number)["title"]).lower().split()
        longest = max(words, key=len)
        kinds = [
            " ".join(words),
            longest,
            f"{words[2]} {words[0]}",
            f"{words[0]} {longest[:3]}",
            longest[:2] + longest[3:4] + longest[2:3] + longest[4:],
        ]
        found.append(kinds[number % len(kinds)])
    return found


QUERIES = list(dict.fromkeys(_queries(600)))
