"""Where the tensors of a BERT or ERNIE checkpoint go in ErnieForGeneration."""

from pathlib import Path

from paddle import nn

from dialogue_kit.pretrained import Account, load_checkpoint

_BLOCK = "encoder_stack.block.{layer}."
_NAMES = {
    "words": "word_emb",
    "positions": "pos_emb",
    "segments": "sent_emb",
    "embedding_norm": "ln",
    "projection": _BLOCK + "attn.{letter}",
    "output": _BLOCK + "attn.o",
    "attention_norm": _BLOCK + "ln1",
    "expand": _BLOCK + "ffn.i",
    "contract": _BLOCK + "ffn.o",
    "final_norm": _BLOCK + "ln2",
    "head": "mlm",
    "head_norm": "mlm_ln",
    "head_bias": "mlm_bias",
}


def load_pretrained(ernie: nn.Layer, path: Path, known_tokens: int) -> Account:
    return load_checkpoint(dict(ernie.named_parameters()), _NAMES, path, known_tokens)
