"""Finite automata for tests and functions on strings, and a search for strings that they accept."""
