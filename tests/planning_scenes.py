"""Small scenarios, and the plan after some turns in one, with no predictor."""

from dialogue_kit.corpora.goals import goal_about
from dialogue_kit.records import Background, Fact
from ernie_gen_rec.planning.catalogue import Catalogue
from ernie_gen_rec.planning.plan import Plan
from ernie_gen_rec.planning.policy import Policy
from ernie_gen_rec.planning.state import DialogueState

SONGS = "周远 演唱 晚风谣", "周远 演唱 旧时光", "周远 星座 白羊座", "晚风谣 评论 旋律很温暖"
FILMS = "沈知秋 主演 雾港来信", "沈知秋 主演 长街灯火", "沈知秋 生日 1982-6-14", "雾港来信 评分 8.1"
HELLO = ("晚上好！", "寒暄"), "你好"


def scenario(facts, *goals, **more):
    return Background(
        goals=tuple(goal_about(kind, names) for kind, *names in map(str.split, goals)),
        knowledge=tuple(Fact(*fact.split(" ")) for fact in facts),
        **more,
    )


MUSIC = scenario(SONGS, "寒暄", "播放音乐 晚风谣"), *HELLO, ("推荐一首《晚风谣》。", "音乐推荐")
CINEMA = scenario(FILMS, "寒暄", "电影推荐 雾港来信"), *HELLO, ("推荐《雾港来信》。", "电影推荐")
DINNER = (
    scenario(["望江楼 人均价格 47", "望江楼 地址 "], "寒暄", "兴趣点推荐 望江楼"),
    *HELLO,
    ("给你推荐一家店，望江楼。", "兴趣点推荐"),
)


def plan_after(background, *turns):
    """A pair is the bot's words and their goal's type."""
    state = DialogueState(Catalogue(background))
    for turn in turns:
        state.observe_bot(*turn) if isinstance(turn, tuple) else state.observe_user(turn)
    return Policy(None, 8).apply_rules(state) or Plan(state, state.current)
