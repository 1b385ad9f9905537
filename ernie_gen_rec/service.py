from dialogue_kit.commands import Commands


def add_serve(commands: Commands) -> None:
    pass
