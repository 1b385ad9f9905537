# SHIM
from dialogue_kit.training.distributed import Group as Group
