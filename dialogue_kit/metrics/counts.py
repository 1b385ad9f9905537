# SHIM
from dialogue_kit.metrics.bootstrap import dialogue_counts as dialogue_counts
