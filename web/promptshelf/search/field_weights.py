"""How much a word counts in each field of a prompt."""

EVERYWHERE = "everywhere"  # every other text field, and the captured text
FIELD_WEIGHTS = {
    "title": 1.0,
    "name": 0.9,
    "description": 0.6,
    "arguments": 0.5,
    "tags": 0.45,
    "server_name": 0.4,
    EVERYWHERE: 0.25,
}

# Flatter than among titles: for a sentence, how much of it a prompt has says more than where.
SENTENCE_WEIGHTS = {
    "title": 1.0,
    "name": 0.97,
    "description": 0.92,
    "arguments": 0.65,
    "tags": 0.6,
    "server_name": 0.55,
    EVERYWHERE: 0.5,
}
