"""A short digest of some strings, for ids and for telling whether anything has changed."""

import hashlib


def digest(*parts: str) -> str:
    """Safe in a path, whatever the parts hold. Ids are made of it, so it must never change."""
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:20]
