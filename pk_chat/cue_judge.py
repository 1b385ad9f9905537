# SHIM
from pk_chat.chat.topic_switch import SwitchClassifier as CueJudge  # noqa: F401
from pk_chat.chat.topic_switch import TRANSFORMER_WEIGHT as TRANSFORMER_WEIGHT
from pk_chat.chat.topic_switch import switch_features as judge_cues  # noqa: F401
from pk_chat.chat.topic_switch import switch_run as judge_run  # noqa: F401
from pk_chat.chat.topic_switch import train_switch_classifier as train_judge  # noqa: F401
