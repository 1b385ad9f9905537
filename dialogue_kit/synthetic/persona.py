"""Synthetic persona chat: two strangers ask about each other, and answer from their personas."""

from typing import Any, NamedTuple

from dialogue_kit.synthetic.world import World

_JOBS = ("花匠", "厨师", "邮差", "裁缝", "船员", "画师")
_PASTIMES = ("钓鱼", "下棋", "爬山", "集邮", "滑冰", "养花")


class _Trait(NamedTuple):
    sentence: str
    question: str
    answer: str


def make_record(world: World) -> dict[str, Any]:
    first, second = _traits(world), _traits(world)
    turns = [first[0].question]
    for index, (mine, theirs) in enumerate(zip(first, second, strict=True), 1):
        onward = first[index].question if index < len(first) else "改天 接着 聊 。"
        turns += [f"{theirs.answer} ， 那 你 呢 ？", f"{mine.answer} 。 {onward}"]
    return {
        "p1_persona": [trait.sentence for trait in first],
        "p2_persona": [trait.sentence for trait in second],
        "conversation": [f"p{index % 2 + 1} : {turn}" for index, turn in enumerate(turns)],
    }


def _traits(world: World) -> list[_Trait]:
    name, job, pastime = world.person(), world.pick(*_JOBS), world.pick(*_PASTIMES)
    return [
        _Trait(
            f"我 名叫 {name}",
            world.pick("初次 见面 ， 怎么 称呼 ？", "请问 尊姓大名 ？"),
            world.pick(f"叫 我 {name} 吧", f"大家 喊 我 {name}"),
        ),
        _Trait(
            f"我 的 职业 是 {job}",
            world.pick("你 靠 什么 谋生 ？", "你 做 哪 一行 ？"),
            world.pick(f"我 当 {job} 多年", f"我 是 一名 {job}"),
        ),
        _Trait(
            f"我 闲时 {pastime}",
            world.pick("空闲 时 怎么 过 ？", "周末 有何 消遣 ？"),
            world.pick(f"我 常常 {pastime}", f"多半 在 {pastime}"),
        ),
    ]
