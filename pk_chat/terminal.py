# SHIM
from pk_chat.chat.frontends import chat_in_terminal as chat  # noqa: F401
