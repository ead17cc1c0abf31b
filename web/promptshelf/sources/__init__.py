"""Where prompts come from: other clients' config files, and prompt folders."""
