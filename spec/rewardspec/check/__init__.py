"""`rewardspec check`: what training would learn from a reward that has no claims."""
