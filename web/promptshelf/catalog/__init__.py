"""A prompt, its id, and what one caller may see."""
