# SHIM
from dialogue_kit.ratings.export import load_study as study_of
