"""The fixed words that columns hold."""

from enum import StrEnum


class Status(StrEnum):
    CONNECTING = "connecting"
    OK = "ok"
    ERROR = "error"
    NEEDS_AUTH = "needs_auth"
    DISABLED = "disabled"


class CaptureState(StrEnum):
    UNTRIED = "untried"
    CAPTURED = "captured"
    DYNAMIC = "dynamic"
    FAILED = "failed"
