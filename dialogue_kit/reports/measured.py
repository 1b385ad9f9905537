# SHIM
from dialogue_kit.reports.rows import PAPER_SPLITS as PAPER_SPLITS
