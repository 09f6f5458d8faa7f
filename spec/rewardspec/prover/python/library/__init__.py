"""Models of builtins and library functions. Importing a module enters its models in the registry."""

from rewardspec.prover.python.library import builtins, io, maths, ordering, parsing, regex, sums

__all__ = ["builtins", "io", "maths", "ordering", "parsing", "regex", "sums"]
