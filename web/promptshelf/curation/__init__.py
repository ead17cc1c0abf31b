"""What people add to prompts: stars, tags, collections and saved examples."""
