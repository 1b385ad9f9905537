# SHIM
from dialogue_kit.training.distributed import launch as launch
from dialogue_kit.training.distributed import process_count as process_count
