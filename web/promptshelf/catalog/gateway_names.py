"""The name under which the gateway offers a prompt. It is given once, and never changes."""

from collections.abc import Container

from promptshelf.catalog.identity import slug

GATEWAY_NAME_LENGTH = 64


def plain_gateway_name(server_name: str, name: str) -> str:
    # The server's part is cut first, since the prompt's is what people look for.
    server, prompt = slug(server_name)[-24:].strip("-_"), slug(name) or "prompt"
    return f"{server}_{prompt}".lstrip("_")[:GATEWAY_NAME_LENGTH]


def free_gateway_name(plain: str, prompt_id: str, taken: Container[str]) -> str:
    if plain not in taken:
        return plain
    suffix = f"-{prompt_id[-10:]}"
    return plain[: GATEWAY_NAME_LENGTH - len(suffix)] + suffix
