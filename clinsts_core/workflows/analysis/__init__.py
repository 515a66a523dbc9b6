"""Finding where a run fails, which labels are doubtful, and which run is better."""
