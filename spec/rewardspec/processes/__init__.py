"""Runs the user's code apart from ours."""
