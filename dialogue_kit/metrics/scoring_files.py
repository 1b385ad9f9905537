# SHIM
from dialogue_kit.metrics.evaluation import read_replies as read_replies
from dialogue_kit.metrics.evaluation import score_files as score_files
