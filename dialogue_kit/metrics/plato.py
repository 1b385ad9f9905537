# SHIM
from dialogue_kit.metrics.protocols import plato_tokens as plato_tokens
