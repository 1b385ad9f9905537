# SHIM
from dialogue_kit.ratings.export import REFERENCE as REFERENCE
from dialogue_kit.ratings.export import dialogue_cases as dialogue_cases
from dialogue_kit.ratings.export import reply_cases as reply_cases
