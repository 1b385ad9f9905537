# SHIM
from dialogue_kit.reports.recording import FOLDER as FOLDER
from dialogue_kit.reports.recording import Evaluation as Evaluation
