"""A user's project: its settings, the claims in its files, and one session of proving them."""
