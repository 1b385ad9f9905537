# SHIM
from pk_chat.chat.templates import CHINESE as CHINESE
from pk_chat.chat.templates import ENGLISH as ENGLISH
