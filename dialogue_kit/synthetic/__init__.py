"""Small synthetic corpora in the official formats, for the demo and for tests.

The templates are model-written and every name is invented. Scores on them say nothing about
real dialogue.
"""

from dialogue_kit.synthetic.contest import write_contest
from dialogue_kit.synthetic.splits import write_corpus

__all__ = ["write_contest", "write_corpus"]
