# SHIM
from dialogue_kit.inspection import warn_of_leaks as warn_of_leaks
