"""Transformer layers that run PaddleNLP's weights faster than its own forward passes do.

Tokens of all rows lie end to end in one [tokens, width] tensor, so nothing is padded.
"""
