"""The catalog: refreshing servers, versions, usage, curation, and the queries."""
