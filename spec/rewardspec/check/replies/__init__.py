"""Learns what a right reply looks like, from the reward's source, its prompts and logged replies."""
