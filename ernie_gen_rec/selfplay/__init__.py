"""Whole conversations with a simulated user, and a referee that reads only their words."""
