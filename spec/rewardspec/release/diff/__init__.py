"""`rewardspec diff`: how a reward's scores differ between two versions."""
