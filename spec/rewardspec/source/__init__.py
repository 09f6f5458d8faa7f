"""The user's code as text: where it is, what it reaches, and its fingerprint."""
