"""Claims, their results, and the standard ones that a Spec's roles imply."""
