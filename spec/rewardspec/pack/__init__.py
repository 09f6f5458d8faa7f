"""Prepares an environment for publishing."""
