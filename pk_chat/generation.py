# SHIM
from pk_chat.chat.templates import generate_scenes as generated_scenes  # noqa: F401
from pk_chat.chat.templates import is_held_out as is_held_out
