"""The prover's side of `check`: what no reply at all can do."""
