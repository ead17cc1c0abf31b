"""Checks one answer against the schema in a server's question."""

from promptshelf.errors import Invalid
from promptshelf.jsontypes import Json

# Only these of the server's keywords are used. With `$ref` or `pattern`, a schema could make us
# fetch an address or run a regular expression of its choosing.
_BOUNDS = {
    "minimum": "{label} must be at least {bound}.",
    "maximum": "{label} must be at most {bound}.",
    "minLength": "{label} takes at least {bound} characters.",
    "maxLength": "{label} takes at most {bound} characters.",
    "minItems": "Choose at least {bound} for {label}.",
    "maxItems": "Choose at most {bound} for {label}.",
}
_COMPLAINTS = _BOUNDS | {"enum": "{label} takes only the choices that it offers."}
_NUMBERS = {"integer": "a whole number", "number": "a number"}


def check_answer(value: object, kind: str, label: str, schema: Json, choices: list[str]) -> None:
    from jsonschema import Draft202012Validator  # slow to import, and few prompts ask

    rules = {key: schema[key] for key in _BOUNDS if isinstance(schema.get(key), int | float)}
    if kind in _NUMBERS:
        rules = {"type": kind} | rules
    elif kind == "choice":
        rules = {"enum": choices}
    elif kind == "choices":
        rules = {"items": {"enum": choices}} | rules
    for error in Draft202012Validator(rules).iter_errors(value):
        if error.validator == "type":
            raise Invalid(f"{label} must be {_NUMBERS[kind]}.")
        complaint = _COMPLAINTS[str(error.validator)]
        raise Invalid(complaint.format(label=label, bound=error.validator_value))
