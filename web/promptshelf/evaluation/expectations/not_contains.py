"""The answer does not hold a text, exactly as written."""

from promptshelf.evaluation.expectations.kind import Kind, Subject, Verdict, quoted


async def check(unwanted: str, subject: Subject) -> Verdict:
    if unwanted in subject.text:
        return Verdict(False, f"The answer contains {quoted(unwanted)}.")
    return Verdict(True)


KIND = Kind("not_contains", "does not contain", check)
