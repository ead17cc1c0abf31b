"""The SDK logs what servers send, which can hold secrets and argument values."""

import logging


def silence_sdk_logs() -> None:
    for name in ("mcp", "client", "httpx2", "httpcore2"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
