"""Fetching the makers' releases into the layout that the training scripts take."""
