"""Synthetic GA-Dialogue: Chinese questions about one entity, answered from its English triples."""

from dataclasses import dataclass

from dialogue_kit.synthetic.world import Record, World

_ABSTRACT = "abstract"

_FIELDS = ("seismology", "hydrology", "volcanology", "geochemistry", "glaciology", "tectonics")
_COUNTRIES = ("Chile", "Norway", "Kenya", "Canada", "New Zealand", "Mongolia", "South Africa")
_PERIODS = ("Cambrian", "Devonian", "Permian", "Triassic", "Late Jurassic", "Early Cretaceous")
_ROCKS = ("sandstone", "limestone", "black shale", "basalt", "dolomite", "red mudstone")
_FEATURES = ("Faults", "Fossils", "Folds", "Dunes", "Reefs", "Lavas")
_METHODS = ("map", "date", "sample", "model")


@dataclass(frozen=True)
class _Entity:
    kind: str
    name: str
    # By predicate.
    values: dict[str, str]


def _journal(world: World) -> _Entity:
    values = {
        "publisher": f"{world.latin_name()} Press",
        "founded": _year(world),
        "field": world.pick(*_FIELDS),
    }
    return _Entity("journal", f"{world.latin_name()} {world.pick('Letters', 'Review')}", values)


def _formation(world: World) -> _Entity:
    values = {
        "country": world.pick(*_COUNTRIES),
        "period": world.pick(*_PERIODS),
        "rock": world.pick(*_ROCKS),
        "thickness": f"{world.random.randrange(20, 300, 20)} m",
    }
    return _Entity("formation", f"{world.latin_name()} Formation", values)


def _author(world: World) -> _Entity:
    values = {
        "works at": f"{world.latin_name()} {world.pick('Institute', 'University')}",
        "field": world.pick(*_FIELDS),
        "country": world.pick(*_COUNTRIES),
        "papers": _count(world),
    }
    return _Entity("author", world.latin_name(), values)


def _paper(world: World) -> _Entity:
    feature = world.pick(*_FEATURES)
    values = {
        "author": world.latin_name(),
        "year": _year(world),
        "field": world.pick(*_FIELDS),
        "citations": _count(world),
    }
    if world.random.random() < 0.7:
        values[_ABSTRACT] = (
            f"We {world.pick(*_METHODS)} {feature.lower()} in {world.pick(*_ROCKS)}."
        )
    return _Entity("paper", f"{feature} of {world.latin_name()}", values)


def _year(world: World) -> str:
    return str(world.random.randint(1990, 2009))


def _count(world: World) -> str:
    return str(world.random.randint(10, 29))


@dataclass(frozen=True)
class _Wording:
    # `{}` is the entity, or a pronoun for it.
    questions: tuple[str, ...]
    # `{}` is the triple's value.
    answers: tuple[str, ...]


_WORDINGS = {
    "publisher": _Wording(("{}由谁出版？", "{}是哪家出版的？"), ("由{}出版。", "出版方是{}。")),
    "founded": _Wording(("{}哪年创刊？", "{}是何时创办的？"), ("创刊于{}年。", "{}年创办的。")),
    "field": _Wording(("{}侧重哪个方向？", "{}的方向是什么？"), ("方向是{}。", "侧重{}。")),
    "country": _Wording(("{}在哪个国家？", "{}位于哪国？"), ("在{}。", "位于{}。")),
    "period": _Wording(("{}形成于哪个纪？", "{}有多古老？"), ("形成于{}。", "年代是{}。")),
    "rock": _Wording(("{}由哪种岩石构成？", "{}的岩性如何？"), ("以{}为主。", "岩性是{}。")),
    "thickness": _Wording(("{}有多厚？", "{}的厚度是多少？"), ("厚约{}。", "厚度为{}。")),
    "works at": _Wording(("{}在哪里任职？", "{}的单位是哪家？"), ("任职于{}。", "单位是{}。")),
    "papers": _Wording(("{}写过几篇论文？", "{}有多少篇论文？"), ("一共{}篇。", "已有{}篇。")),
    "author": _Wording(("{}出自谁手？", "{}的执笔人是哪位？"), ("出自{}之手。", "执笔人是{}。")),
    "year": _Wording(("{}哪年刊出？", "{}是何时刊出的？"), ("刊出于{}年。", "{}年刊出的。")),
    "citations": _Wording(("{}被引了几次？", "{}的引用多吗？"), ("被引{}次。", "有{}次引用。")),
    _ABSTRACT: _Wording(
        ("{}大致讲什么？", "{}有摘要可看吗？"), ("摘要如下：[ABSTRACT]", "请看摘要：[ABSTRACT]")
    ),
}
_KINDS = {"journal": "一份期刊", "formation": "一套地层", "author": "一位学者", "paper": "一篇论文"}
_MOST_EXCHANGES = 3


def geoscience_record(world: World) -> Record:
    entity = world.random.choice((_journal, _formation, _author, _paper))(world)
    exchanges = world.random.randint(1, _MOST_EXCHANGES)
    thanks = exchanges > 1 and world.random.random() < 0.4
    first, *later = world.random.sample(list(entity.values), exchanges - thanks)
    if world.random.random() < 0.2:
        context = _introduce(world, entity)
    else:
        context = _ask(world, entity, first, entity.name)
    pronoun = "这位学者" if entity.kind == "author" else "它"
    for predicate in later:
        context += _ask(world, entity, predicate, world.pick(pronoun, f"那{pronoun}"))
    if thanks:
        context += [
            world.pick("多谢啦。", "明白了，多谢。", "帮大忙了。"),
            world.pick("乐意效劳。", "随时再来问。"),
        ]
    values = {"type": entity.kind, **entity.values}
    knowledge = [[entity.name, predicate, value] for predicate, value in values.items()]
    return {"knowledge": world.shuffled(knowledge), "context": context}


def _introduce(world: World, entity: _Entity) -> list[str]:
    return [
        world.pick(f"讲讲{entity.name}吧。", f"听说过{entity.name}吗？"),
        f"{entity.name}是{_KINDS[entity.kind]}。",
    ]


def _ask(world: World, entity: _Entity, predicate: str, mention: str) -> list[str]:
    wording = _WORDINGS[predicate]
    return [
        world.pick(*wording.questions).format(mention),
        world.pick(*wording.answers).format(entity.values[predicate]),
    ]
