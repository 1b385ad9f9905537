"""Synthetic DuConv: the bot opens, and leads from a star or a film to another film."""

from typing import Any

from dialogue_kit.synthetic.exchanges import film_facts, praise_star, recommend_film
from dialogue_kit.synthetic.world import Star, Work, World


def make_record(world: World) -> dict[str, Any]:
    star, target, other = world.star(), world.film(), world.film()
    links = [[target.title, "主演", star.name], [other.title, "主演", star.name]]
    if world.random.random() < 0.5:
        goal = [["START", star.name, target.title], links[0]]
        opening = _open_with_star(world, star)
    else:
        goal = [["START", other.title, target.title], *links]
        opening = _open_with_film(world, other, star)
    knowledge = [
        *links,
        [star.name, "出生地", star.birthplace],
        [star.name, "简介", star.praise],
        *film_facts(target, other),
    ]
    return {
        "goal": goal,
        "knowledge": world.shuffled(knowledge),
        "conversation": [*opening, *praise_star(world, star), *recommend_film(world, target)],
    }


def _open_with_star(world: World, star: Star) -> list[str]:
    return [
        world.pick(f"你 听过 演员 {star.name} 吗 ？", f"咱们 聊聊 {star.name} 吧 。"),
        world.pick("这位 是 哪里 人 ？", "这位 老家 在 哪 ？"),
        world.pick(f"{star.name} 来自 {star.birthplace} 。", f"老家 在 {star.birthplace} 。"),
        world.pick("那 是 个 好 地方 。", "我 还 没 去过 呢 。"),
    ]


def _open_with_film(world: World, film: Work, star: Star) -> list[str]:
    # Only the target goes in 《》, so that a test can find the recommending turn.
    return [
        world.pick(
            f"{film.title} 这部 片 {film.comment} 。", f"听说 {film.title} {film.comment} 。"
        ),
        world.pick("是 哪位 演 的 ？", "主角 是 哪位 ？"),
        world.pick(f"主角 是 {star.name} 。", f"由 {star.name} 领衔 。"),
        world.pick("名字 有点 耳熟 。", "再 多 讲 一点 。"),
    ]
