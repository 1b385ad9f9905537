# SHIM
from pk_chat.keywords.tagger import train_tagger as train_tagger
