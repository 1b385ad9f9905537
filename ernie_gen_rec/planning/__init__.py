"""Choosing each turn's goal, and holding the reply to it. docs/planning.md gives the rules."""
