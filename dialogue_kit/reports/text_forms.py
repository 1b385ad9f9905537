# SHIM
from dialogue_kit.reports.tables import render_latex as latex
from dialogue_kit.reports.tables import render_markdown as markdown
from dialogue_kit.reports.tables import render_terminal as terminal
