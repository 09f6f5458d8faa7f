"""Reads from a reward's source what it does with each argument.

An untyped reward says what it expects only by how it uses it: `c[0]["content"]` wants messages,
`kwargs["level"]` wants a column, `abs(x - key)` wants a number. This follows each argument through
assignments, loops, `zip` and the user's helpers. Whatever it cannot follow is marked as used whole,
so that "reads only these parts" errs on the safe side.
"""

from rewardspec.trainers.usage.reader import uses_of
from rewardspec.trainers.usage.use import Use
from rewardspec.trainers.usage.values import Known

__all__ = ["Known", "Use", "uses_of"]
