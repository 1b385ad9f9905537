# SHIM
from pk_chat.chat.tracking import look_up as look_up
