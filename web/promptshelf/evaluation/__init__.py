"""Runs prompts on models, and checks the answers against what examples expect."""
