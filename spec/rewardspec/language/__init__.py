"""What a user writes: roles, `Spec`, `invariant`, and the meaning of an annotation."""
