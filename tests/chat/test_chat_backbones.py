import shutil

import numpy as np
import paddle
import pytest
import sentencepiece
from chat_tools import randomize
from ernie_tools import plain_logits
from paddlenlp.transformers import (
    BertConfig,
    BertForMaskedLM,
    UnifiedTransformerConfig,
    UnifiedTransformerLMHeadModel,
)

from dialogue_kit.backbones import find_backbone
from dialogue_kit.errors import InputError
from dialogue_kit.nn.checkpoints import load_pretrained
from dialogue_kit.nn.model import Config
from dialogue_kit.records import Background, Fact, Turn
from dialogue_kit.synthetic import write_corpus
from dialogue_kit.vocabulary import SPECIAL_TOKENS
from pk_chat.corpora import Corpora
from pk_chat.model import PkChat
from pk_chat.responder import Responder
from pk_chat.settings import load_recipe
from pk_chat.train import train

SHAPE = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 32,
}
IDS = [1, 5, 3, 7, 2]


def save_plato(folder):
    """A narrow plato-mini, saved by PaddleNLP. Returns its logits for IDS."""
    folder.mkdir()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["甲乙 丙丁 是 的 rock"] * 9),
        model_prefix=folder / "spm",
        model_type="char",
        minloglevel=2,
    )
    pieces = [line.split("\t")[0] for line in (folder / "spm.vocab").read_text().splitlines()]
    lines = [f"{piece}\t{index}" for index, piece in enumerate(pieces)]
    (folder / "vocab.txt").write_text("\n".join([*lines, "[UNK]\t0", "[PAD]\t0", "[CLS]\t1"]))
    stock = UnifiedTransformerLMHeadModel(UnifiedTransformerConfig(vocab_size=len(pieces), **SHAPE))
    randomize(stock)
    stock.save_pretrained(str(folder))
    return stock(paddle.to_tensor([IDS]), position_ids=paddle.arange(len(IDS))[None]).numpy()[0]


def load(backbone):
    recipe = load_recipe("paper", [f"model.backbone={backbone}"])
    found = find_backbone(recipe.model)
    architecture = found.architecture | {"vocab_size": len(found.vocabulary)}
    model = PkChat(Config(recipe, architecture, found.vocabulary))
    model.eval()
    account = load_pretrained(model.transformer, found.weights, len(found.vocabulary))
    return model, found.vocabulary, account


def logits(model, ids=IDS):
    return plain_logits(model, ids).numpy()


def test_a_plato_checkpoint_gives_paddlenlps_logits(tmp_path):
    expected = save_plato(tmp_path / "plato")
    model, _, account = load(tmp_path / "plato")
    assert account.fresh == []
    np.testing.assert_allclose(logits(model), expected, atol=1e-4)


def test_a_bert_checkpoint_gives_paddlenlps_logits(tmp_path):
    (tmp_path / "vocab.txt").write_text("\n".join([*SPECIAL_TOKENS, *"abc"]))
    stock = BertForMaskedLM(BertConfig(vocab_size=8, type_vocab_size=2, **SHAPE))
    randomize(stock)
    stock.save_pretrained(str(tmp_path))
    expected = stock(paddle.to_tensor([IDS])).numpy().reshape(len(IDS), -1)
    np.testing.assert_allclose(logits(load(tmp_path)[0]), expected, atol=1e-3)


def test_a_checkpoint_that_lacks_a_tensor_is_refused(tmp_path):
    save_plato(tmp_path / "plato")
    path = str(tmp_path / "plato" / "model_state.pdparams")
    paddle.save({k: v for k, v in paddle.load(path).items() if "encoder.norm.bias" not in k}, path)
    with pytest.raises(InputError, match=r"no tensor for norm\.bias"):
        load(tmp_path / "plato")


def test_a_run_from_a_plato_backbone_needs_it_no_longer(tmp_path):
    save_plato(tmp_path / "plato")
    write_corpus("geoscience", tmp_path, dialogues=4)
    settings = f"model.backbone={tmp_path / 'plato'}", "training.steps=2", "keywords.tagger_steps=0"
    recipe = load_recipe("paper", [*settings, "model.latent_values=2", "training.evaluations=1"])
    train(recipe, Corpora([tmp_path / "train.txt"], [tmp_path / "train.txt"]), tmp_path / "run")
    shutil.rmtree(tmp_path / "plato")
    background = Background(knowledge=(Fact("甲", "是", "rock"),))
    assert Responder.load(tmp_path / "run").reply(background, [Turn("甲是？", False)])


def test_english_bert_from_the_hub_fills_a_blank():
    try:
        model, vocabulary, account = load("google-bert/bert-base-uncased")
    except InputError as error:
        if "could not be downloaded" not in str(error):
            raise
        pytest.skip("needs to download google-bert/bert-base-uncased")
    tokens = ["[CLS]", *vocabulary.tokenize("The capital of France is"), "[MASK]", ".", "[SEP]"]
    guess = logits(model, [vocabulary.ids[token] for token in tokens])[-3].argmax()
    assert (vocabulary.tokens[guess], account.fresh) == ("paris", [])
