"""How often a need, in someone's own words, finds a prompt that answers it in the top five.

python -m benchmarks.needs PROMPTS.jsonl NEEDS.jsonl...
"""

import argparse
import sys
from pathlib import Path

from benchmarks.corpus import add_model_option, best, build_index, read_corpus, read_lines

TARGET = 0.9
TOP = 5


def read_needs(path: Path) -> dict[str, list[str]]:
    """Each need with the names that answer it. One with none is about nothing in the catalog."""
    needs = {}
    for number, row in read_lines(path):
        match row:
            case {"need": str(need), "right": list(right)}:
                needs[need] = right
            case _:
                raise ValueError(f"line {number} needs a need and a list of right names")
    return needs


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("prompts", type=Path, help="each line has a name, description and text")
    parser.add_argument("needs", type=Path, nargs="+", help="each line has a need and right names")
    parser.add_argument("--misses", action="store_true", help="list the needs that missed")
    add_model_option(parser)
    options = parser.parse_args(arguments)
    try:
        documents = read_corpus(options.prompts)
        sets = {path: read_needs(path) for path in options.needs}
    except (OSError, ValueError) as error:
        parser.error(f"cannot read a file: {error}")
    index = build_index(documents, options.embedding_model)
    names = {document.id: document.name for document in documents}
    print(f"{len(documents):,} prompts, target {TARGET:.0%} in the top {TOP}")
    passed = True
    for path, needs in sets.items():
        found = {need: [names[id] for id in best(index, need, TOP)] for need in needs}
        answered = {need: bool({*found[need]} & {*right}) for need, right in needs.items() if right}
        empty = {need: not found[need] for need, right in needs.items() if not right}
        print(f"{path.name}: {sum(answered.values())} of {len(answered)} answered", end="")
        print(f", {sum(empty.values())} of {len(empty)} off-topic empty" if empty else "")
        for need, is_right in (answered | empty).items() if options.misses else ():
            if not is_right:
                print(f"    {need!r} found {', '.join(found[need]) or 'nothing'}")
        passed &= sum(answered.values()) >= TARGET * len(answered)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
