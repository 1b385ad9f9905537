# SHIM
from pk_chat.chat.side_models import load_side_model as fitted  # noqa: F401
