# SHIM
from dialogue_kit.metrics.knowledge import is_number as is_number
from dialogue_kit.metrics.knowledge import terms as terms
