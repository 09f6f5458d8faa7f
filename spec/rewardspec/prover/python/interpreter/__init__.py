"""Runs Python's syntax on symbolic values. These modules call one another, as the grammar does."""
