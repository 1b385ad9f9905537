# SHIM
from dialogue_kit.serving.service import RequestError as Refusal
