"""Symbolic values, and the machine that holds them along each path."""
