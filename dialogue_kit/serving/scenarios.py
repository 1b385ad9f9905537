# SHIM
from dialogue_kit.serving.service import goal_panel as goal_panel
