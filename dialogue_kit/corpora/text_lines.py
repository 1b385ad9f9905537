# SHIM
from dialogue_kit.corpora.lines import END_OF_UTTERANCE as END_OF_UTTERANCE
from dialogue_kit.corpora.lines import NumberedLines as NumberedLines
from dialogue_kit.corpora.lines import filled_lines as filled_lines
from dialogue_kit.corpora.lines import is_blank as is_blank
from dialogue_kit.corpora.lines import located as located
from dialogue_kit.corpora.fields import split_utterances as split_utterances
