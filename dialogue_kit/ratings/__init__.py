"""Blinded sheets for human ratings, and their totals."""
