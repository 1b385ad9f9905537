"""Word-segmented exchanges that both corpora use. Each is a bot turn and the user's answer."""

from dialogue_kit.synthetic.world import Star, Work, World


def praise_star(world: World, star: Star) -> list[str]:
    return [
        world.pick(
            f"{star.name} {star.praise} ， 很 受 欢迎 。",
            f"大家 都 夸 {star.name} {star.praise} 。",
            f"说起 {star.name} ， 真是 {star.praise} 。",
        ),
        world.pick("难怪 粉丝 多 。", "我 也 有 同感 。", "这 点 真 难得 。"),
    ]


def recommend_film(world: World, film: Work) -> list[str]:
    """Two exchanges: the recommendation draws a question, which a fact answers."""
    offer = world.pick(
        f"推荐 电影 《 {film.title} 》 ， {film.comment} 。",
        f"去 看 《 {film.title} 》 吧 ， {film.comment} 。",
        f"有部 《 {film.title} 》 ， {film.comment} 。",
    )
    if world.random.random() < 0.5:
        question = world.pick("它 能 打 几分 ？", "分数 高不高 ？")
        answer = world.pick(f"观众 打 了 {film.rating} 分 。", f"它 拿到 {film.rating} 分 。")
    else:
        question = world.pick("属于 哪类 片子 ？", "是 哪 种 题材 ？")
        answer = world.pick(f"它 属于 {film.genre} 片 。", f"题材 是 {film.genre} 。")
    return [
        offer,
        question,
        answer,
        world.pick("那 我 周末 看 。", "正合 我 意 。", "我 记下 啦 。"),
    ]


def film_facts(film: Work, distractor: Work) -> list[list[str]]:
    """What `recommend_film` needs, and a comment on another film that it must not use."""
    return [
        [film.title, "评论", film.comment],
        [film.title, "评分", film.rating],
        [film.title, "类型", film.genre],
        [distractor.title, "评论", distractor.comment],
    ]
