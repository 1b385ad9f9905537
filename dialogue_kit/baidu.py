"""The backbones that Baidu serves for PaddleNLP, kept in PaddleNLP's own cache."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dialogue_kit import hub
from dialogue_kit.console import say
from dialogue_kit.downloads.archives import fetch
from dialogue_kit.errors import InputError
from dialogue_kit.files import replacing

ADDRESS = "https://bj.bcebos.com/paddlenlp/models/transformers"
_MAX_BYTES = 2**31
_ERNIE_CONFIG = {
    "hidden_size": 768,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "max_position_embeddings": 513,
    "type_vocab_size": 2,
    "hidden_act": "relu",
}
_PLATO_CONFIG = _ERNIE_CONFIG | {
    "max_position_embeddings": 512,
    "hidden_act": "gelu",
    "normalize_before": True,
}


@dataclass(frozen=True)
class Release:
    """Baidu serves no configuration, so that is written here."""

    name: str
    hub_id: str | None
    config: dict[str, Any]
    # Under ADDRESS: the vocabulary, the weights and, for a PLATO, its SentencePiece model.
    files: tuple[str, ...]

    def paths(self) -> list[Path]:
        home = Path(os.environ.get("PPNLP_HOME") or "~/.paddlenlp").expanduser()
        return [home / "models" / self.name / Path(file).name for file in self.files]

    def is_cached(self) -> bool:
        return all(path.is_file() for path in self.paths())

    def download(self) -> None:
        for file, path in zip(self.files, self.paths(), strict=True):
            if path.is_file():
                continue
            url = f"{ADDRESS}/{file}"
            hub.probe(url, hub.ANSWER_SECONDS)
            say(f"Fetching {url}")
            try:
                with replacing(path) as partial:
                    fetch(url, partial, _MAX_BYTES)
            except InputError as error:
                # The advice after the cause is for a corpus.
                raise hub.DownloadError(str(error).rsplit("; ", 1)[0]) from None


def _plato(name: str, hub_id: str | None, layers: int, tokenizer: str) -> Release:
    files = f"{tokenizer}-vocab.txt", f"{name}.pdparams", f"{tokenizer}-spm.model"
    config = _PLATO_CONFIG | {"num_hidden_layers": layers}
    return Release(name, hub_id, config, tuple(f"unified_transformer/{file}" for file in files))


_ERNIE = Release(
    "ernie-1.0-base-zh",
    "PaddlePaddle/ernie-1.0-base-zh",
    _ERNIE_CONFIG,
    ("ernie/vocab.txt", "ernie/ernie_v1_chn_base.pdparams"),
)
_RELEASES = (
    _ERNIE,
    _plato("plato-mini", "PaddlePaddle/plato-mini", 6, "plato-mini"),
    _plato("unified_transformer-12L-cn", None, 12, "unified_transformer-12L-cn"),
    _plato("unified_transformer-12L-cn-luge", None, 12, "unified_transformer-12L-cn"),
)
# By PaddleNLP's names and by the Hub's.
RELEASES = {"ernie-1.0": _ERNIE} | {
    name: release for release in _RELEASES for name in (release.name, release.hub_id) if name
}
