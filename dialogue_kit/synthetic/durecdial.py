"""Synthetic DuRecDial: a greeting or a question, then a star, then a film or a song."""

from dataclasses import dataclass, field
from typing import Any

from dialogue_kit.synthetic.exchanges import film_facts, praise_star, recommend_film
from dialogue_kit.synthetic.world import Star, World

# The hour as the situation gives it, and the greeting that suits it.
_GREETINGS = {"上午 9 : 00": "上午 好", "下午 15 : 00": "下午 好", "晚上 20 : 00": "晚上 好"}


@dataclass(frozen=True)
class _Stage:
    """One goal, with the turns that pursue it and the facts that they may use."""

    goal: str
    turns: list[str]
    facts: list[list[str]] = field(default_factory=list)


def make_record(world: World) -> dict[str, Any]:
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
        praise_star(world, star),
        [[star.name, "简介", star.praise]],
    )


def _offer_film(world: World, star: Star) -> list[_Stage]:
    film, distractor = world.film(), world.film()
    credits = [[star.name, "主演", work.title] for work in (film, distractor)]
    goal = f"电影 推荐 ( Bot 主动 ， 引用 评论 介绍 『 {film.title} 』 ， User 追问 后 接受 )"
    return [_Stage(goal, recommend_film(world, film), credits + film_facts(film, distractor))]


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
