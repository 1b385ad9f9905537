"""Synthetic DuRecDial, DuConv and persona chat, word-segmented as the contest's corpora are."""

from dataclasses import dataclass, field
from typing import NamedTuple

from dialogue_kit.synthetic.world import Record, Star, Work, World

# The hour as the situation gives it, and the greeting that suits it.
_GREETINGS = {"上午 9 : 00": "上午 好", "下午 15 : 00": "下午 好", "晚上 20 : 00": "晚上 好"}

_JOBS = ("花匠", "厨师", "邮差", "裁缝", "船员", "画师")
_PASTIMES = ("钓鱼", "下棋", "爬山", "集邮", "滑冰", "养花")


@dataclass(frozen=True)
class _Stage:
    """One goal, with the turns that pursue it and the facts that they may use."""

    goal: str
    turns: list[str]
    facts: list[list[str]] = field(default_factory=list)


def durecdial_record(world: World) -> Record:
    """A greeting or a question, then a star, then a film or a song."""
    user, star, hour = world.person(), world.star(), world.pick(*_GREETINGS)
    bot_opens = world.random.random() < 0.5
    stages = [_greet(world, user, hour) if bot_opens else _answer_question(world, star)]
    # After a question the star is already on the table, so the chat may be skipped.
    if bot_opens or world.random.random() < 0.5:
        stages.append(_chat_about_star(world, star))
    stages += _offer_film(world, star) if world.random.random() < 0.5 else _offer_song(world, star)
    stages.append(_say_goodbye(world))

    goals, conversation = [], []
    for number, stage in enumerate(stages, 1):
        goals.append(f"[{number}] {stage.goal}")
        conversation += [f"[{number}] {stage.turns[0]}", *stage.turns[1:]]
    return {
        "situation": f"聊天 时间 : {hour}",
        "goal": " --> ".join(goals),
        "user_profile": {"姓名": user, "喜欢 的 明星": [star.name]},
        "knowledge": world.shuffled([fact for stage in stages for fact in stage.facts]),
        "conversation": conversation,
    }


def _greet(world: World, user: str, hour: str) -> _Stage:
    greeting = _GREETINGS[hour]
    return _Stage(
        "寒暄 ( Bot 主动 ， 叫出 User 的 名字 打招呼 )",
        [
            world.pick(f"{user} ， {greeting} ！", f"{greeting} 呀 ， {user} ！"),
            world.pick("嗨 ， 我 正 闲着 。", "嗨 ， 陪 我 聊 会儿 。", "你 来 得 正好 。"),
        ],
    )


def _answer_question(world: World, star: Star) -> _Stage:
    if world.random.random() < 0.5:
        question = world.pick(f"{star.name} 老家 在 哪 ？", f"{star.name} 来自 哪儿 ？")
        answer = world.pick(
            f"老家 在 {star.birthplace} 。", f"{star.name} 来自 {star.birthplace} 。"
        )
    else:
        question = world.pick(f"{star.name} 是 啥 星座 ？", f"查查 {star.name} 的 星座 。")
        answer = world.pick(f"查到 了 ， {star.sign} 。", f"{star.name} 是 {star.sign} 。")
    return _Stage(
        f"问答 ( User 主动 打听 『 {star.name} 』 ， Bot 照 知识 作答 )",
        [question, answer, world.pick("多谢 解答 。", "你 查 得 真 快 。", "这下 清楚 了 。")],
        [[star.name, "出生地", star.birthplace], [star.name, "星座", star.sign]],
    )


def _chat_about_star(world: World, star: Star) -> _Stage:
    return _Stage(
        f"关于 明星 的 聊天 ( Bot 主动 ， 夸一夸 『 {star.name} 』 )",
        _praise_star(world, star),
        [[star.name, "简介", star.praise]],
    )


def _offer_film(world: World, star: Star) -> list[_Stage]:
    film, distractor = world.film(), world.film()
    credits = [[star.name, "主演", work.title] for work in (film, distractor)]
    goal = f"电影 推荐 ( Bot 主动 ， 引用 评论 介绍 『 {film.title} 』 ， User 追问 后 接受 )"
    return [_Stage(goal, _recommend_film(world, film), credits + _film_facts(film, distractor))]


def _offer_song(world: World, star: Star) -> list[_Stage]:
    song, *distractors = (world.song() for _ in range(3))
    recommendation = _Stage(
        f"音乐 推荐 ( Bot 主动 ， 引用 评论 介绍 『 {song.title} 』 ， User 接受 )",
        [
            world.pick(
                f"推荐 歌曲 《 {song.title} 》 ， {song.comment} 。",
                f"听听 《 {song.title} 》 吧 ， {song.comment} 。",
                f"有首 《 {song.title} 》 ， {song.comment} 。",
            ),
            world.pick("我 有点 心动 。", "正 想 找 歌 听 。", "像是 我 爱 听 的 。"),
        ],
        [
            fact
            for work in (song, *distractors)
            for fact in ([star.name, "演唱", work.title], [work.title, "评论", work.comment])
        ],
    )
    playback = _Stage(
        f"播放 音乐 ( Bot 主动 ， 放 『 {song.title} 』 给 User 听 )",
        [
            world.pick(f"这就 播放 《 {song.title} 》 。", f"《 {song.title} 》 开始 播放 。"),
            world.pick("果然 耐听 。", "音量 刚刚 好 。", "我 收藏 啦 。"),
        ],
    )
    return [recommendation, playback]


def _say_goodbye(world: World) -> _Stage:
    return _Stage(
        "再见",
        [
            world.pick("今天 聊到 这儿 ， 再见 。", "祝 你 愉快 ， 回头 见 。"),
            world.pick("嗯 ， 回头 见 。", "改天 接着 聊 。"),
        ],
    )


def duconv_record(world: World) -> Record:
    """The bot opens, and leads from a star or a film to another film."""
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
        *_film_facts(target, other),
    ]
    return {
        "goal": goal,
        "knowledge": world.shuffled(knowledge),
        "conversation": [*opening, *_praise_star(world, star), *_recommend_film(world, target)],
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


def _praise_star(world: World, star: Star) -> list[str]:
    """One exchange: the bot's turn and the user's answer."""
    return [
        world.pick(
            f"{star.name} {star.praise} ， 很 受 欢迎 。",
            f"大家 都 夸 {star.name} {star.praise} 。",
            f"说起 {star.name} ， 真是 {star.praise} 。",
        ),
        world.pick("难怪 粉丝 多 。", "我 也 有 同感 。", "这 点 真 难得 。"),
    ]


def _recommend_film(world: World, film: Work) -> list[str]:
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


def _film_facts(film: Work, distractor: Work) -> list[list[str]]:
    """What `_recommend_film` needs, and a comment on another film that it must not use."""
    return [
        [film.title, "评论", film.comment],
        [film.title, "评分", film.rating],
        [film.title, "类型", film.genre],
        [distractor.title, "评论", distractor.comment],
    ]


def persona_record(world: World) -> Record:
    """Two strangers ask about each other, and answer from their personas."""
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


class _Trait(NamedTuple):
    sentence: str
    question: str
    answer: str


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
