# SHIM
from dialogue_kit.corpora.lines import MAX_DOCUMENT_CHARACTERS as MAX_DOCUMENT_CHARACTERS
from dialogue_kit.corpora.lines import Number as Number
from dialogue_kit.corpora.lines import read_values as read_values
