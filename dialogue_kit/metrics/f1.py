# SHIM
from dialogue_kit.metrics.bootstrap import interval as f1_interval
from dialogue_kit.metrics.protocols import characters as characters
from dialogue_kit.metrics.protocols import pooled_f1 as pooled_f1
