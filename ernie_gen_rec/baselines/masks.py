"""What UniLM and GPT-2 predict, in rows of the paper's layout. With the reply a b c:

GPT-2   reads     [CLS]  a       b  c
        predicts  a      b       c  [SEP]

UniLM   reads     [CLS]  [MASK]  b  x  [MASK]      x is a random token
        predicts         a          c  [SEP]
"""

from dataclasses import replace

import numpy as np

from dialogue_kit.nn.sequence import Targets, word_inputs
from ernie_gen_rec.flows import Flow, add_flows
from ernie_gen_rec.inputs import Field, Row

# UniLM predicts this share of a reply's tokens. It masks most, and swaps or keeps the rest.
_PREDICTED, _MASKED, _SWAPPED = 0.7, 0.8, 0.1


def add_next_words(row: Row) -> Row:
    """Each token of the reply predicts the next one."""
    flowed = add_flows(row)
    tokens = row.starts[0] + np.arange(len(flowed.targets.labels))
    return replace(row, targets=flowed.targets._replace(tokens=tokens), flows=flowed.flows)


def mask_reply(row: Row, generator: np.random.Generator) -> Row:
    """Some tokens of the reply, or its end, are predicted in their own places."""
    vocabulary, flowed = row.vocabulary.base, add_flows(row)
    labels, _, replies, recent = flowed.targets
    # The end token has no place in the row, so it keeps its placeholder.
    kept = np.arange(len(row))
    if row.replies[0].complete:
        kept = np.append(kept, len(flowed) - 1)
    places = row.starts[0] + 1 + np.arange(len(labels))

    chosen = generator.random(len(labels)) < _PREDICTED
    chosen[generator.integers(len(labels))] |= not chosen.any()
    draws, random = (
        generator.random(len(labels)),
        generator.integers(len(vocabulary), size=len(labels)),
    )
    ids = flowed.ids[kept]
    ids[places] = np.select(
        [chosen & (draws < _MASKED), chosen & (draws < _MASKED + _SWAPPED)],
        [vocabulary.mask, random],
        labels,
    )
    # No structure embedding may tell what was masked, or that it was the end.
    inputs, mask = flowed.inputs.take(kept), flowed.mask
    inputs |= word_inputs(ids, row.mask.segments.take(kept, mode="clip"), vocabulary)
    inputs["fields"][places] = np.where(ids[places] == vocabulary.mask, Field.MARK, Field.BOT)
    return replace(
        row,
        ids=flowed.ids[kept],
        inputs=inputs,
        mask=mask._replace(
            segments=mask.segments[kept], until=mask.until[kept], turns=mask.turns[kept]
        ),
        targets=Targets(labels[chosen], places[chosen], replies[chosen], recent[chosen]),
        flows=np.full(chosen.sum(), Flow.WORD),
    )
