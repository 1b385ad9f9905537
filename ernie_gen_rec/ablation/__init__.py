"""Lin et al.'s variants, and some of ours, trained alike and compared. See docs/compare.md."""
