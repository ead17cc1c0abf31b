"""A disposable, in-memory index of the catalog."""
