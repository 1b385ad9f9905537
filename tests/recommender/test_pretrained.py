import json
import shutil

import numpy as np
import paddle
import paddle.nn.functional as F
import pytest
from ernie_tools import plain_logits as our_logits
from ernie_tools import randomize
from paddlenlp.transformers import BertTokenizer, ErnieConfig, ErnieForMaskedLM, ErnieForPretraining
from safetensors.numpy import save_file

from dialogue_kit.backbones import find_backbone
from dialogue_kit.corpora import read_dialogues
from dialogue_kit.errors import InputError
from dialogue_kit.nn.checkpoints import load_pretrained
from dialogue_kit.nn.model import Config
from dialogue_kit.synthetic import write_corpus
from dialogue_kit.vocabulary import SPECIAL_TOKENS
from ernie_gen_rec.model import Recommender
from ernie_gen_rec.preparation import Corpora
from ernie_gen_rec.responder import Responder
from ernie_gen_rec.settings import Model, load_recipe
from ernie_gen_rec.train import train


def save_ernie(folder, rows, kind=ErnieForPretraining):
    """A narrow ERNIE 1.0, saved by PaddleNLP."""
    shape = {
        "hidden_size": 16,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 32,
    }
    stock = kind(
        ErnieConfig(
            vocab_size=rows,
            hidden_act="relu",
            max_position_embeddings=513,
            type_vocab_size=2,
            **shape,
        )
    )
    randomize(stock, 0)
    stock.eval()
    stock.save_pretrained(str(folder))
    return stock


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "vocab.txt").write_text("\n".join([*SPECIAL_TOKENS, *"甲乙丙"]))
    save_ernie(tmp_path, 8)
    return tmp_path


def load(backbone, new_tokens=0, **settings):
    given = [f"model.{name}={value}" for name, value in settings.items()]
    recipe = load_recipe("paper", [f"model.backbone={backbone}", *given])
    found = find_backbone(recipe.model)
    architecture = found.architecture | {"vocab_size": len(found.vocabulary) + new_tokens}
    config = Config(recipe, architecture, found.vocabulary, {"types": [], "topics": []})
    model = Recommender(Recommender.fit_config(config))
    model.eval()
    account = load_pretrained(model.transformer, found.weights, len(found.vocabulary))
    return model, found.vocabulary, account


def rewrite(folder, change):
    path = str(folder / "model_state.pdparams")
    paddle.save(change(paddle.load(path)), path)


def stock_logits(stock, ids):
    output = stock(paddle.to_tensor([ids]))
    return (output[0] if isinstance(output, tuple) else output).numpy().reshape(len(ids), -1)


@pytest.mark.parametrize("kind", [ErnieForPretraining, ErnieForMaskedLM])
def test_a_paddlenlp_checkpoint_gives_paddlenlps_logits(folder, kind):
    stock = save_ernie(folder, 8, kind)
    model, _, account = load(folder)
    assert account.fresh == []
    np.testing.assert_allclose(
        our_logits(model, [1, 5, 3, 7, 2]).numpy(), stock_logits(stock, [1, 5, 3, 7, 2]), atol=1e-4
    )


def test_ernie_1_0_with_its_real_vocabulary_expands_to_18000(corpora, tmp_path):
    shutil.copy(corpora / "vocab" / "ernie1.0_vocab.txt", tmp_path / "vocab.txt")
    stock = save_ernie(tmp_path, 18000)
    model, vocabulary, account = load(tmp_path, new_tokens=36)
    assert (len(vocabulary), vocabulary.start, vocabulary.mask, vocabulary.unknown) == (
        17964,
        1,
        3,
        17963,
    )
    rare = "".join(map(chr, range(0x3400, 0x3440)))
    assert (
        len(vocabulary.expanded([rare], min_count=1, limit=36))
        == model.transformer.embeddings["words"].weight.shape[0]
        == 18000
    )
    assert account.fresh == []
    text = "他在2018年唱过Live版的Yesterday。"
    plain = tmp_path / "plain.txt"
    plain.write_text("\n".join(vocabulary.tokens))
    assert vocabulary.tokenize(text) == BertTokenizer(str(plain)).tokenize(text)
    ids = [vocabulary.ids[token] for token in vocabulary.tokenize(text)]
    np.testing.assert_allclose(
        our_logits(model, ids).numpy()[:, :17964], stock_logits(stock, ids)[:, :17964], atol=1e-4
    )


def test_new_tokens_get_distinct_rows_and_old_ones_keep_theirs(folder):
    old = load(folder)[0].transformer.embeddings["words"].weight.numpy()
    grown = load(folder, new_tokens=2)[0].transformer.embeddings["words"].weight.numpy()
    assert (grown[:8] == old).all() and (grown[8] != grown[9]).all()
    np.testing.assert_allclose(grown[8], old.mean(axis=0), atol=0.1)


def test_positions_past_the_backbones_start_as_its_last_ones(folder):
    stock = save_ernie(folder, 8).ernie.embeddings.position_embeddings.weight.numpy()
    grown = load(folder)[0].transformer.embeddings["positions"].weight.numpy()
    assert len(grown) == 512 + 80 + 2
    assert (grown[:513] == stock).all() and (grown[513:] == stock[-81:]).all()


def test_a_slice_keeps_the_first_layers(folder):
    model, _, account = load(folder, layers=1)
    assert len(model.transformer.layers) == 1
    assert sum(".layers.1." in name for name in account.unused) == 16
    with pytest.raises(InputError, match="has 2"):
        load(folder, layers=3)


@pytest.mark.parametrize(
    "lost", ["layers.1.norm2.bias", "predictions.layer_norm.weight", "position_embeddings"]
)
def test_a_missing_tensor_is_an_error(folder, lost):
    rewrite(
        folder, lambda state: {name: tensor for name, tensor in state.items() if lost not in name}
    )
    with pytest.raises(InputError, match="no tensor for"):
        load(folder)


def test_an_unknown_tensor_is_an_error(folder):
    rewrite(
        folder,
        lambda state: {
            **state,
            "ernie.embeddings.task_type_embeddings.weight": paddle.ones([3, 16]),
        },
    )
    with pytest.raises(InputError, match="task_type_embeddings"):
        load(folder)


def test_an_absent_head_is_reported_as_fresh(folder):
    rewrite(
        folder,
        lambda state: {
            name: tensor for name, tensor in state.items() if not name.startswith("cls.")
        },
    )
    assert sorted(load(folder)[2].fresh) == [
        "head.bias",
        "head.weight",
        "head_bias",
        "head_norm.bias",
        "head_norm.weight",
    ]


def test_older_configurations_and_safetensors_load(folder):
    expected = our_logits(load(folder)[0], [1, 5, 2]).numpy()
    config, weights = folder / "config.json", folder / "model_state.pdparams"
    (folder / "model_config.json").write_text(
        json.dumps({"init_args": [json.loads(config.read_text())]})
    )
    save_file(
        {name: tensor.numpy() for name, tensor in paddle.load(str(weights)).items()},
        folder / "model.safetensors",
    )
    config.unlink()
    weights.unlink()
    assert (our_logits(load(folder)[0], [1, 5, 2]).numpy() == expected).all()


def test_the_paper_recipe_starts_from_its_backbone_and_then_does_without_it(
    folder, tmp_path_factory
):
    data, run = tmp_path_factory.mktemp("data"), tmp_path_factory.mktemp("run")
    write_corpus("durecdial", data, dialogues=10)
    backbone = load(folder)[0].transformer.embeddings["positions"].weight.numpy()
    settings = [f"model.backbone={folder}", "training.steps=3", "training.evaluations=1"]
    train(load_recipe("paper", settings), Corpora([data / "train.txt"], data / "dev.txt"), run)
    shutil.rmtree(folder)
    responder = Responder.load(run)
    assert (
        0
        < np.abs(
            responder.model.transformer.embeddings["positions"].weight.numpy() - backbone
        ).max()
        < 1e-3
    )
    assert len(responder.vocabulary) == 8 + 36
    assert responder.reply(next(read_dialogues(data / "test.txt")).background, [])


def test_the_pretrained_recipe_trains_a_planner_over_its_backbone(folder, tmp_path_factory):
    data, run = tmp_path_factory.mktemp("data"), tmp_path_factory.mktemp("run")
    write_corpus("durecdial", data, dialogues=10)
    settings = [f"model.backbone={folder}", "training.steps=2", "training.evaluations=1"]
    recipe = load_recipe("pretrained", [*settings, "training.processes=1", "input.reply_tokens=8"])
    train(recipe, Corpora([data / "train.txt"], data / "train.txt"), run)
    responder, backbone = Responder.load(run), load(folder)[0].transformer
    moved = responder.model.transformer.layers[1].key.weight - backbone.layers[1].key.weight
    assert 0 < float(moved.abs().max()) < 1e-3
    assert responder.answer(next(read_dialogues(data / "test.txt")).background, []).goal


def test_an_incomplete_folder_names_what_it_lacks(folder):
    (folder / "vocab.txt").unlink()
    with pytest.raises(InputError, match=r"no vocab\.txt"):
        load(folder)


def test_hub_bert_fills_in_a_masked_character():
    try:
        find_backbone(Model(backbone="google-bert/bert-base-chinese"))
    except InputError as error:
        pytest.skip(f"needs a download: {error}")
    model, vocabulary, account = load("google-bert/bert-base-chinese")
    assert account.fresh == []
    for before, hidden, after in [
        ("中国的首都是北", "京", "。"),
        ("我想去电影院看一场", "电", "影。"),
    ]:
        ids = [vocabulary.ids[token] for token in ("[CLS]", *before, "[MASK]", *after, "[SEP]")]
        probabilities = F.softmax(our_logits(model, ids)[1 + len(before)])
        assert float(probabilities[vocabulary.ids[hidden]]) > 0.9
