"""Finding prompts: browsing and searching, similar prompts, and the gateway's scopes."""
