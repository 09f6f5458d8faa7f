"""The operators of the term language, and what the `args` and `data` of each one are.

Arithmetic is exact, and every operator has a value on all arguments. `data` is None unless it is
given here. A binder ranges over the indices from 0 up to `count`: see `binders`.
"""

from typing import Literal

Op = Literal[
    # Leaves
    "const",  # (); data is (numerator, denominator), or (sort, value) for a bool or a text
    "local",  # (); data is a `Symbol`: a loop's index or state, which a binder closes over
    "apply",  # (*arguments); data is a `Symbol`: an input, or a function that Z3 may choose
    # Truth values
    "not",  # (a,)
    "and",  # (a, b, *more), in the order of their ids
    "le",  # (a, b), two numbers
    "eq",  # (a, b), two numbers or two texts
    "ite",  # (condition, then, otherwise), of any sort
    # Numbers
    "linear",  # (*terms); data is (offset, factors), for the offset plus each factor times its term
    "mul",  # (a, b), neither of them constant
    "div",  # (a, b), which is 0 where b is 0
    "floor",  # (a,)
    "remainder",  # (a, the same remainder written with `floor`); data is the constant divisor
    "rounded",  # (a,): the nearest double, or an infinity
    "call",  # (x,), a double; data is a `libm_terms.Function`
    # Binders. Their data is a `binders.Bound`, and what follows the semicolon may use its variables.
    "total",  # (count; item): the sum of the items
    "first",  # (count; test): the least index that passes, or count
    "nth",  # (count, rank; test): the index that passes after `rank` others have, or count
    "peak",  # (count, start; item): the greatest of the start and the items
    "fold",  # (count, start; item): the start plus each item in turn, rounded each time
    "iterate",  # (count, *starts; *steps): one of several states, after `count` steps
]
