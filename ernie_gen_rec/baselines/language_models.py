"""UniLM (Dong et al. 2019) and GPT-2 (Radford et al. 2019): our transformer, under their masks."""

from collections.abc import Sequence

import numpy as np
import paddle
import paddle.nn.functional as F

from dialogue_kit.nn.model import DialogueModel, Output
from dialogue_kit.nn.sequence import Inputs
from ernie_gen_rec.inputs import Row
from ernie_gen_rec.model import Recommender

_LABEL_SMOOTHING = 0.1


class UniLM(Recommender):
    """It decodes as ERNIE-GEN does, by appending a [MASK] at each step."""

    def forward(self, rows: Sequence[Row]) -> Output:
        if not self.training:
            return super().forward(rows)
        encoding = self.encode(rows)
        logits = self.transformer.logits(encoding.states([row.targets.tokens for row in rows]))
        labels = self.vocabulary.embeddable(np.concatenate([row.targets.labels for row in rows]))
        nll = F.cross_entropy(logits, paddle.to_tensor(labels), reduction="none")  # [labels, 1]
        # The mean loss over all words is the label's, plus how far its logit is above the mean.
        own = paddle.take_along_axis(logits, paddle.to_tensor(labels[:, None]), 1, broadcast=False)
        uniform = paddle.full([logits.shape[1], 1], 1 / logits.shape[1])
        excess = own - paddle.matmul(logits, uniform).astype("float32")
        return Output({"word": nll.sum() + _LABEL_SMOOTHING * excess.sum()}, encoding)


class Gpt2(Recommender):
    def step_inputs(self, starts: Inputs, words: np.ndarray, step: int) -> list[Inputs]:
        """With no placeholder: the last token predicts the next."""
        return DialogueModel.step_inputs(self, starts, words, step)
