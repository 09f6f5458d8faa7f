"""numpy's scalars and one-dimensional arrays, of `bool`, `int64` and `float64`.

Importing this imports numpy, so it is done only once the user's code has.
"""

from rewardspec.prover.python.library.numpy import arrays, functions, reductions

__all__ = ["arrays", "functions", "reductions"]
