"""`rewardspec cite`: the block of proofs in a changelog."""
