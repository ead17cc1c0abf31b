"""What the commands write to their log."""

import logging

from promptshelf.sdk.logs import silence_sdk_logs


def configure_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    silence_sdk_logs()
