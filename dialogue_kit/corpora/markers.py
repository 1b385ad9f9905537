# SHIM
from dialogue_kit.corpora.goals import goals_in_force as goals_in_force
from dialogue_kit.corpora.goals import renumber_markers as renumbered
from dialogue_kit.corpora.goals import split_marker as split_marker
from dialogue_kit.corpora.goals import split_markers as split_markers
