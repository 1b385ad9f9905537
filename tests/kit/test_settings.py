import pytest

from dialogue_kit.errors import InputError
from ernie_gen_rec.settings import Recipe, load_recipe


def test_the_paper_recipe_departs_from_no_default():
    assert load_recipe("paper") == Recipe()


def test_overrides_are_typed_and_the_last_one_wins():
    recipe = load_recipe(
        "paper",
        [
            "seed=3",
            "seed=4",
            "training.learning_rate=2e-5",
            "training.epochs=null",
            "training.steps=5",
            "model.backbone=a=b/${c}",
        ],
    )
    assert (recipe.seed, recipe.training.learning_rate, recipe.training.epochs) == (4, 2e-5, None)
    assert recipe.model.backbone == "a=b/${c}"


def test_a_recipe_saved_on_windows_reads_the_same(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_bytes(
        "\ufeff# 注释\r\n\r\nmodel:\r\ntraining:\r\n  learning_rate: 1e-3\r\n".encode()
    )
    assert load_recipe(str(path)) == load_recipe("paper", ["training.learning_rate=0.001"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "seed: 1\ntraining:\n  epoch: 3\n",
            r"yaml:3: training.epoch: unknown setting; did you mean training.epochs\?",
        ),
        ("training:\n  batch_size: many\n", "yaml:2: training.batch_size: .*integer"),
        ("training:\n  learning_rate: .nan\n", "yaml:2: .*finite"),
        ("seed: 1\nseed: 2\n", "yaml:2: .*duplicate"),
        ("training:\n\tsteps: 1\n", "yaml:2: "),
        ("model:\n  backbone: scratch\n", "yaml:1: model: scratch needs"),
        ("a: &a [1]\nb: [*a, *a]\n", "yaml:2: aliases"),
        ("- 1\n", "yaml:1: a recipe is a mapping"),
        ("a: " + "[" * 2000 + "]" * 2000, "nested more than"),
    ],
    ids=range(9),
)
def test_a_bad_recipe_is_named_with_its_line(tmp_path, text, message):
    path = tmp_path / "mine.yaml"
    path.write_text(text)
    with pytest.raises(InputError, match=message):
        load_recipe(str(path))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("minutes=20", r"minutes=20: unknown setting; did you mean training.minutes\?"),
        ("training.steps=0", "training.steps=0: .*greater than 0"),
        ("training.processes=both", "training.processes=both: "),
        ("training.epochs=null", "training.epochs=null: set at least one"),
        ("training.epochs.x=1", "epochs is not a section"),
        ("seed=", "key=value"),
    ],
)
def test_a_bad_override_is_quoted(override, message):
    with pytest.raises(InputError, match=message):
        load_recipe("paper", [override])


def test_scratch_may_be_in_any_case():
    assert load_recipe("demo", ["model.backbone=Scratch"]) == load_recipe("demo")
