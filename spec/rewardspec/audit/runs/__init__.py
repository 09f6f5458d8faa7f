"""Reads the runs that `vf-eval` saves, for `report` and `compare`."""
