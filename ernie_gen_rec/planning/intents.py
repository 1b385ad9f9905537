"""The user's intents: to refuse, accept, request, take leave, or ask for a fact.

`words` are unsegmented, and have `NAME` for each entity, since a title can read as any of these.
"""

import re
from collections.abc import Sequence

import numpy as np

from dialogue_kit.questions.language import SLOT, Wording, has_pronoun, is_class, is_minor
from dialogue_kit.questions.overlap import mark_relations, measure_overlap
from dialogue_kit.questions.scorer import Scorer
from dialogue_kit.records import Fact
from ernie_gen_rec.planning.catalogue import NAME, Catalogue, Kind

_CLAUSE = re.compile(r"[^，,。！!；;？?…~～\s]+[？?]?")
_END = "[了啦的呢啊呀哦哈诶唉吧喽咯嘞哟噢欸]*"
_NOT = "(?<![想要喜欢会好爱行用])不(?:是)?(?:太|很|怎么|咋|大|特别)?"
_DO = "[看听吃去聊要放]"
# These hold a refusal's words and mean something else.
_SEEMING = re.compile(
    "(?:谁|怎么?会?|哪能?|不是|没有?人|不会)不(?:喜欢|想|爱)|得不想|不[用要]别的|换个?心情|别提多|讨厌啦"
    "|[划打计预]算了|^别说$|不用(?:客气|谢)|还以为"
)
_REFUSAL = re.compile(
    f"{_NOT}(?:想(?:再?{_DO}|知道|了解|{_END}$)|(?:喜欢|爱)(?![加上出下]|做|工作|学习)|感冒|感兴趣|关心|合我|对我|适合)"
    f"|(?<![看听吃好])不(?:太|怎么)?好[看听吃]|难[看听吃]|没(?:什么|有|啥)?(?:兴趣|胃口|心情|意思|劲|感觉|时间)|无感|太(?:无聊|贵|远|辣|吵|老)"
    "|不会再[看听吃去]|提不起|不是我的菜|不是.{1,4}的粉|讨厌(?!鬼)|过敏|免了|跳过|[看听吃]腻|[看听吃]不(?:下去|了|惯)|关掉|^停"
    f"|^我?(?:从来?|也|就)?不[看听吃要](?!紧)|^不太?(?:行|方便){_END}$|^(?:还是)?(?:下次|改天|[等待]会儿?|以后再说){_END}$"
    "|更(?:想|喜欢).*的(?:电影|歌)|(?<![特分区级性告])别(?:再|给我)?(?:推荐|放|播|说|聊|提)(?!再见)"
    "|不[用要](?:再|给我)?(?:推荐|播放|放|说)|换(?:一?[个首部家道条种]|点|别的|其[他它])|重新推荐"
    f"|有.{{0,2}}(?:别|其[他它])的|(?:别|其[他它])的{_END}[吗么]?[？?]?$"
)
# Any praise that follows outweighs these.
_HESITATION = re.compile(
    f"算了|(?:^|先|暂时|就)不(?:用|必|需要|{_DO})?{_END}$|^(?!.*[你没未]|.*朋友).*[看听吃去]过(?!预告|.*[吗么])"
)
_ACCEPTANCE = re.compile(
    f"(?<![不没])(?:就|还是|倒是?|也)想?(?:[看听吃去][这它{NAME}]|[看听吃去]{_END}$)|就这[个部首家道]|就它|期待"
    f"|^我?(?:还是|也|很|好)?想[看听吃去](?:[这它{NAME}]|.?{_END}$)"
)
_PRAISE = re.compile("(?<![不没])(?:不错|好[看听吃]|喜欢|怀念|经典|很棒|满意|动听|赞)|再[看听吃去]")
_YES = re.compile(
    "^(?:那就?)?(?:好|行|可以|嗯|恩|要|是|对|当然|必须|ok|来|快|需要|麻烦|谢谢)|[想要]听", re.I
)

_WORDS = {
    Kind.FILM: "电影(?!院)|片子|影片",
    Kind.SONG: "音乐|歌(?![手星词])",
    Kind.NEWS: "新闻|八卦",
    Kind.PLACE: "餐厅|饭店|馆子|家店|出去吃",
    Kind.DISH: "美食|吃东西|吃的|吃点|吃什么|吃啥",
    Kind.STAR: "明星|娱乐圈",
}
# The kind's word must be the refusal's own object: 不喜欢恐怖电影 leaves the other films.
_WHOLE_KIND = (
    f"(?:{_NOT}(?:想|喜欢|爱|关心|要|用)|没(?:心情|兴趣)|别)(?:再|给我)?(?:[看听聊]|推荐)?(?:{{0}})"
    "|对(?:{0})(?:不|没)|^我?不[看听](?:{0})"
)
_REQUEST = re.compile(
    "(?<!给你)(?:推荐|介绍)|(?:有没有|有什么|有啥|^来|我来|放|讲|说说)(?!.*(?:得|过))|(?<!不)[想要][看听吃]|哪家|吃(?:什么|啥)"
    "|有.*[吗么嘛]"
)
_NO_REQUEST = re.compile(
    "[这那](?:一?[个首部家道条]|歌|电影|片)|的推荐|推荐的|[正刚]好|刚想|知道我|越想|肯定|喜欢的|(?:电影|歌)有什么|起来|原来|看来"
)
_ABOUT_AN_ITEM = re.compile(
    f"(?:[想要还]是?[看听吃去]|推荐|介绍|[讲说聊]{{2}})(?:一下)?{NAME}|{NAME}(?:怎么样|如何|好.吗)"
)
_PLAYING = re.compile(f"^(?!.*谢).*?(?:播放?|[放点来]一?首|放(?=[来给一吧{NAME}]))(.*)")
_NO_TITLE = re.compile(
    f"一下|一首|这首|给我|听听?|音乐|歌曲?|好[吗么]|可以|[来它吗么？?呗{NAME}]|{_END}"
)
_LEAVING = re.compile(
    "(?<!别说)再见(?![到面])|拜拜|白白$|晚安(?!曲)|回聊|bye|^886?$|(?:明天|回头?|晚上|下次|改天)见"
    f"|(?:拜|聊到这[里儿]?|到这[里儿]|[先就]这样){_END}$|^我?(?:下|撤)了$"
    f"|(?<!怎么)不(?:跟你|和你)?(?:聊天?|说)[了啦咯]|(?:下次|下回|回头|改天|明天|以后|有时间再|有空再)(?:接着|再|在)?聊"
    f"|我(?:先|得|要|该)*(?:走|下|撤|去?(?:忙|睡觉?|开会|上班|上课))(?:去|一?会儿?)?{_END}$|睡觉去",
    re.IGNORECASE,
)
_QUESTION = re.compile(
    "[?？]|[吗么嘛]$|[吗么][，,。]|什么(?!.{0,3}都)|啥|谁|哪|几[点号分月]|多[少高重大]|如何|[怎咋]么?样|告诉|想知道|查"
)
_REALLY = re.compile("^(?:是|真的)[吗么嘛][？?]?")
_LOW = re.compile(
    "(?<![不没积])(?<!不太)(?<!那么)(?:累|(?<!麻)烦|难过|伤心|郁闷|糟|难受)"
    f"|{_NOT}(?:好|开心|顺|咋样|怎么样|理想)(?!意思)|没(?:考|睡)好"
)
_HIGH = re.compile("(?<![不没太])(?:挺好|很好|顺利|开心|高兴)|不错")
_HELLO = re.compile(
    r"(?:(?:[你您]|[早晚]上|[上中下]午)好|嗨|哈喽|在吗|hi|hello|[呀啊哇]|\W)+", re.I
)

# The corpus's predicates. A question for one of these that the knowledge lacks is declined.
_PREDICATES = (
    *("生日", "出生地", "身高", "体重", "属相", "星座", "血型", "主演", "演唱", "导演", "类型"),
    *("国家地区", "评分", "口碑", "地址", "人均价格", "成分", "日期", "特色菜"),
)
_AND_THE = re.compile("那?.{2,4}呢")
_WEATHER = re.compile("天气(?!.*[吃听看玩])|气温|温度|几度|多少度|冷不冷|热不热|下雨")
_OTHER_DAY = re.compile("[明后昨前]天|下周|周末")
# The subject under which the corpus files the date.
_TODAY = "聊天"
# These turn up in questions that do not ask for them. The time to give is the situation's.
_VAGUE = ("喜欢", "喜好", "时间")


def clauses(words: str) -> list[str]:
    return _CLAUSE.findall(words)


def stance(said: list[str]) -> int:
    """-1 if these clauses refuse, 1 if they accept, else 0. A later clause can undo an earlier."""
    result, firm = 0, False
    for clause in said:
        if _SEEMING.search(clause):
            continue
        if _REFUSAL.search(clause):
            result, firm = -1, True
        elif _ACCEPTANCE.search(clause) or (not firm and _PRAISE.search(clause)):
            result, firm = 1, False
        elif _HESITATION.search(clause):
            result = -1
    return result


def declined_kinds(words: str) -> set[Kind]:
    """Those refused as a whole: 不想看电影, but not 不想看这部电影."""
    kinds = {
        kind for kind, word in _WORDS.items() if re.search(_WHOLE_KIND.replace("{0}", word), words)
    }
    return kinds | {Kind.PLACE} if Kind.DISH in kinds else kinds


def requested_kind(words: str) -> Kind | None:
    """The kind of thing that the user asks to be recommended."""
    refused = declined_kinds(words)
    for clause in clauses(words):
        wish = _REQUEST.search(clause)
        for kind, word in _WORDS.items():
            wanted = wish and kind not in {*refused, Kind.STAR} and re.search(word, clause)
            if wanted and not _NO_REQUEST.search(clause):
                return kind
    return None


def requests_name(clause: str) -> bool:
    return bool(_ABOUT_AN_ITEM.search(clause))


def wants_playing(words: str) -> bool:
    return any(map(_PLAYING.search, clauses(words))) and stance(clauses(words)) >= 0


def wants_another_song(words: str) -> bool:
    """Whether it asks to play a title that is none of the knowledge's."""
    requests = filter(None, map(_PLAYING.search, clauses(words)))
    return any(len(_NO_TITLE.sub("", request[1])) > 1 for request in requests)


def agrees_to_playing(words: str, last_reply: str) -> bool:
    was_asked = "放" in last_reply and ends_in_question(last_reply)
    return was_asked and any(map(_YES.search, clauses(words))) and stance(clauses(words)) >= 0


def leaves(words: str) -> bool:
    return any(map(_LEAVING.search, clauses(words)))


def only_greets(words: str) -> bool:
    return bool(_HELLO.fullmatch(words))


def asks(words: str) -> bool:
    return bool(_QUESTION.search(_REALLY.sub("", words)))


def ends_in_question(reply: str) -> bool:
    return asks(reply[-8:])


def mood(words: str) -> int:
    """-1 for low, 1 for high, and 0 where the words do not say."""
    return -1 if _LOW.search(words) else int(bool(_HIGH.search(words)))


def forecasts(catalogue: Catalogue) -> list[Fact]:
    return [fact for fact in catalogue.facts if "气温" in fact.object]


def asked_facts(utterance: str, catalogue: Catalogue, recent: Sequence[str]) -> list[Fact] | None:
    """Of an entity that it names, or else of a `recent` one. None if it asks for no fact."""
    questions = [one for one in clauses(utterance) if asks(one) or _AND_THE.fullmatch(one)]
    if questions:
        # A list may begin a clause earlier: 她的身高，血型是多少？
        questions += [one for one in clauses(utterance) if catalogue.named(one)]
    if any(map(_WEATHER.search, questions)):
        return [] if _OTHER_DAY.search(utterance) else forecasts(catalogue)[:1]
    if not questions:
        return None
    question = "，".join(one.rstrip("？?") + "吗" for one in questions)
    question = catalogue.mask(question).replace(NAME, SLOT)
    subjects = catalogue.named(utterance)
    if not subjects and not any(map(_has_own_subject, questions)):
        # "It" may be the latest work, and is never an earlier one.
        works = [name for name in recent if catalogue.kinds.get(name) in (Kind.FILM, Kind.SONG)]
        subjects = (*(name for name in recent if name not in works[1:]), _TODAY)
    own = (fact.predicate for name in subjects for fact in catalogue.attributes(name))
    known = dict.fromkeys([*_PREDICATES, *_VAGUE, *(one for one in own if len(one) > 1)])
    # Overlap alone, so that a run plans alike on every machine and needs no download.
    predicates = [one for one in Scorer().choose(question, list(known)) if one not in _VAGUE]
    for name in subjects:
        found = (_with_predicate(catalogue, name, predicate) for predicate in predicates)
        if facts := [some[0] for some in found if some]:
            return facts
    return [] if set(predicates) & set(_PREDICATES) else None


def _has_own_subject(question: str) -> bool:
    """As in 你的生日, or a title that the knowledge lacks: it must not get another's facts."""
    wording, asked = Wording.of(question), mark_relations(question)
    for predicate in _PREDICATES:
        asked = np.maximum(asked, measure_overlap(question, predicate).words == 1)
    before = "".join(wording.words[: int(asked.argmax())])
    if has_pronoun(before) or {"这", "那"} & set(before):
        return False
    words = Wording.of(before).words
    is_personal = before.endswith(("你", "你的", "我的"))
    return is_personal or any(not (is_minor(word) or is_class(word)) for word in words)


def _with_predicate(catalogue: Catalogue, name: str, predicate: str) -> list[Fact]:
    if predicate not in ("主演", "演唱"):
        return [fact for fact in catalogue.about.get(name, ()) if fact.predicate == predicate]
    if catalogue.kinds.get(name) == Kind.STAR:
        return []
    credits = [fact for fact in catalogue.facts if fact.predicate == predicate]
    return [fact for fact in credits if fact.subject == name] + [
        Fact(name, predicate, fact.subject) for fact in credits if fact.object == name
    ]
