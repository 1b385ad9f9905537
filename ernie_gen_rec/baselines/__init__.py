"""The baselines of Lin et al.'s Table 2, on the shared trainer and search."""
