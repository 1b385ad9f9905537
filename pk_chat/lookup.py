# SHIM
from pk_chat.chat.mentions import look_up as look_up
