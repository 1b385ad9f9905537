# SHIM
from pk_chat.chat.frontends import GraphChats as GraphChats
from pk_chat.chat.frontends import _REMEMBERED_HISTORIES as _REMEMBERED_HISTORIES
from pk_chat.chat.frontends import service_of as service_of
