"""What run_scripts/train_pk_chat.sh hands over to. Its --help describes the options."""

from functools import partial
from pathlib import Path

from dialogue_kit.cli.parsing import Overwrite, Program, Settings
from dialogue_kit.cli.scripts import TrainingScript
from pk_chat import cli

program = Program("pk_chat.scripts", "Run by the scripts in run_scripts/.")


@program.command
def train(
    checkout: Path = Path(),
    data: Path | None = None,
    download: bool = False,
    recipe: str | None = None,
    out: Path | None = None,
    mix: tuple[Path, ...] = (),
    graph: str | None = None,
    overwrite: Overwrite = False,
    settings: Settings = (),
) -> None:
    TrainingScript(
        checkout,
        name="pk_chat",
        release="ga_dialogue",
        prefix=None,
        train=partial(cli.train, overwrite=overwrite, settings=settings),
        predict=cli.predict,
        evaluate=cli.evaluate,
        demo=partial(cli.demo, overwrite=overwrite, settings=settings),
    ).run(data, recipe, out, download=download, mix=mix, graph=graph)


if __name__ == "__main__":
    program.run()
