# SHIM
from dialogue_kit.text import HAN as HAN
from dialogue_kit.text import UNIT as UNIT
from dialogue_kit.text import has_han as has_han
from dialogue_kit.text import is_unsegmented as is_unsegmented
from dialogue_kit.text import jieba_tokenizer as jieba_tokenizer
from dialogue_kit.text import segment as segment
