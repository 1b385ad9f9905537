# SHIM
from dialogue_kit.reports.rows import Entry as Entry
from dialogue_kit.reports.rows import Training as Training
