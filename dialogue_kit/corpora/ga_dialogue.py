"""GA-Dialogue: the user asks about one entity of a geoscience graph, and speaks first."""

from dialogue_kit.corpora.fields import Record, as_text, knowledge_of
from dialogue_kit.corpora.turns import alternate, turn_items
from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Dialogue

KEYS = ("knowledge", "context")


def recognises(record: Record) -> bool:
    return isinstance(record.get("context"), list) and "history" not in record


def read(record: Record) -> list[Dialogue]:
    # The release has blank utterances. Each keeps its place, or the later roles would swap.
    items = turn_items(record, "context")
    texts = [as_text(item, f"turn {number}") for number, item in enumerate(items, 1)]
    if not any(texts):
        raise InputError("every turn of 'context' is blank")
    background = Background(knowledge=knowledge_of(record))
    return [Dialogue(background, alternate(texts, bot_opens=False))]
