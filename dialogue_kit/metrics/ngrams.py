# SHIM
from dialogue_kit.metrics.protocols import ngrams as ngrams
