from dialogue_kit.commands import Commands


def add_submit(commands: Commands) -> None:
    pass
