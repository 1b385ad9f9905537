"""The model and the responder that each `model.network` names."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from dialogue_kit.nn.model import RunModel
from dialogue_kit.pipeline import load_model
from ernie_gen_rec.baselines.fusion import MgcgG, NormGeneration
from ernie_gen_rec.baselines.gokc import Gokc
from ernie_gen_rec.baselines.language_models import Gpt2, UniLM
from ernie_gen_rec.baselines.matcher import MgcgR, NormRetrieval
from ernie_gen_rec.baselines.responders import GeneratorResponder, MatcherResponder
from ernie_gen_rec.baselines.seq2seq import Seq2Seq
from ernie_gen_rec.responder import Responder
from ernie_gen_rec.settings import Recipe

NETWORKS: dict[str, tuple[type[RunModel[Recipe]], Callable[[Any], Responder]]] = {
    "unilm": (UniLM, Responder),
    "gpt2": (Gpt2, Responder),
    "seq2seq": (Seq2Seq, GeneratorResponder),
    "norm_generation": (NormGeneration, GeneratorResponder),
    "mgcg_g": (MgcgG, GeneratorResponder),
    "gokc": (Gokc, GeneratorResponder),
    "norm_retrieval": (NormRetrieval, MatcherResponder),
    "mgcg_r": (MgcgR, MatcherResponder),
}


def load_baseline(network: str, folder: Path, overrides: Sequence[str]) -> Responder:
    model, responder = NETWORKS[network]
    return responder(load_model(model, folder, overrides))
