"""The ten kinds of hole, each with the search that looks for it."""
