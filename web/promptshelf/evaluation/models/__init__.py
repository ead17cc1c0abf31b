"""One call to a model, with no database: what is sent, what comes back, and what went wrong."""
