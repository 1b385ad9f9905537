"""Invented journals, formations, authors and papers, and English facts about them."""

from dataclasses import dataclass

from dialogue_kit.synthetic.world import World

ABSTRACT = "abstract"

_FIELDS = ("seismology", "hydrology", "volcanology", "geochemistry", "glaciology", "tectonics")
_COUNTRIES = ("Chile", "Norway", "Kenya", "Canada", "New Zealand", "Mongolia", "South Africa")
_PERIODS = ("Cambrian", "Devonian", "Permian", "Triassic", "Late Jurassic", "Early Cretaceous")
_ROCKS = ("sandstone", "limestone", "black shale", "basalt", "dolomite", "red mudstone")
_FEATURES = ("Faults", "Fossils", "Folds", "Dunes", "Reefs", "Lavas")
_METHODS = ("map", "date", "sample", "model")


@dataclass(frozen=True)
class Entity:
    kind: str
    name: str
    # By predicate.
    values: dict[str, str]


def draw_entity(world: World) -> Entity:
    return world.random.choice((_journal, _formation, _author, _paper))(world)


def _journal(world: World) -> Entity:
    values = {
        "publisher": f"{world.latin_name()} Press",
        "founded": _year(world),
        "field": world.pick(*_FIELDS),
    }
    return Entity("journal", f"{world.latin_name()} {world.pick('Letters', 'Review')}", values)


def _formation(world: World) -> Entity:
    values = {
        "country": world.pick(*_COUNTRIES),
        "period": world.pick(*_PERIODS),
        "rock": world.pick(*_ROCKS),
        "thickness": f"{world.random.randrange(20, 300, 20)} m",
    }
    return Entity("formation", f"{world.latin_name()} Formation", values)


def _author(world: World) -> Entity:
    values = {
        "works at": f"{world.latin_name()} {world.pick('Institute', 'University')}",
        "field": world.pick(*_FIELDS),
        "country": world.pick(*_COUNTRIES),
        "papers": _count(world),
    }
    return Entity("author", world.latin_name(), values)


def _paper(world: World) -> Entity:
    feature = world.pick(*_FEATURES)
    values = {
        "author": world.latin_name(),
        "year": _year(world),
        "field": world.pick(*_FIELDS),
        "citations": _count(world),
    }
    if world.random.random() < 0.7:
        values[ABSTRACT] = f"We {world.pick(*_METHODS)} {feature.lower()} in {world.pick(*_ROCKS)}."
    return Entity("paper", f"{feature} of {world.latin_name()}", values)


def _year(world: World) -> str:
    return str(world.random.randint(1990, 2009))


def _count(world: World) -> str:
    return str(world.random.randint(10, 29))
