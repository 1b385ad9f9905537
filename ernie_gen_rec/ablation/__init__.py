"""Lin et al.'s variants and baselines, trained alike and compared. See docs/compare.md."""
