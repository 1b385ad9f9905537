"""What a user's utterance does: decline, wish, take leave or ask. It must be unsegmented."""

import re
from collections.abc import Sequence

from dialogue_kit.records import Fact
from ernie_gen_rec.planning.catalogue import Catalogue
from ernie_gen_rec.planning.kinds import Kind

_NOT = "(?<![想要喜欢么会])不(?:是)?(?:太|很|怎么|咋|大|特别)?"
_REFUSAL = re.compile(
    f"{_NOT}(?:想(?!到|错过|让)|喜欢|爱[看听吃]|感冒|合我|对我|适合)|{_NOT}感兴趣|没(?:什么|有|啥)?(?:兴趣|胃口|心情)"
    "|提不起|不是我的菜|更(?:想|喜欢)[^，。]*的(?:电影|歌)|讨厌|算了|免了|跳过|吃腻|听腻|看腻|[看听吃]不(?:下去|了|惯)"
    "|(?:^|[，,。！!]|先|暂时|就)不(?:用|要|必|需要|看|听|吃|去|放)?(?:了|啦|吧|[，,。！!]|$)"
    "|(?<![特分区级性告])别(?:再|给我)?(?:推荐|放|播|说|聊|提)|不(?:用|要)(?:再|给我)?(?:推荐|播放|放)"
    "|换(?:一?[个首部家道条种]|点|别的|其[他它])|重新推荐|(?:别的|其[他它])的?(?:推荐)?(?:吗|么|呢|吧|$)"
)
# Having seen it is a refusal, unless praise comes with it.
_SEEN = re.compile("(?<![没未])(?<!没有)[看听吃去]过")
_PRAISE = re.compile("不错|好[看听吃]|喜欢|经典|很棒|再[看听吃去]|还想|动听|赞")
_WORDS = {
    Kind.FILM: "电影|片子|影片",
    Kind.SONG: "音乐|歌",
    Kind.NEWS: "新闻|八卦",
    Kind.DISH: "美食|吃东西|吃的|吃点",
    Kind.PLACE: "餐厅|饭店|馆子|出去吃|不想吃东西",
    Kind.STAR: "明星",
}
_ONE_ITEM = re.compile("[这那](?:一?[个首部家道条种]|类|歌|电影|片)|[《『]")
_LEAVING = re.compile(
    "再见(?![到面])|拜拜|拜$|晚安|回聊|回见|bye|(?:不|先不)(?:跟你|和你)?(?:聊|说)[了啦咯]|聊到这"
    "|(?:下次|下回|回头|改天|明天|以后|有时间|有空)(?:接着|再|在)?聊|我先(?:走|下|撤|去?忙)",
    re.IGNORECASE,
)
_QUESTION = re.compile(
    "[?？]|[吗么嘛]$|[吗么][，,。]|什么|啥|谁|哪|几[点号分月]|多[少高重大]|如何|[怎咋]么?样|告诉|想知道|查"
)
_PLAYING = re.compile("(?<!你的)播[放一首]|放[来给一吧首《『]|点一?首")
_WISHING = re.compile(
    "推荐(?:一[下部首家道个些点]|[个部首家道些点]|几)|(?:有|来)(?:没有|什么|啥|点|一?[部首条])|想[看听吃](?:点|一?[个部首])"
    "|有.{1,8}的新闻[吗么嘛]|(?:讲讲|说说).{0,8}新闻"
)
_LOW = re.compile(
    "(?<![不没])(?:累|烦|难过|伤心|郁闷|糟|难受)|不太?(?:好|开心|顺|咋样|怎么样|理想)(?!意思)|没(?:考|睡)好"
)
_HIGH = re.compile("(?<![不没太])(?:挺好|很好|顺利|开心|高兴)|不错")
# Other ways to ask for a predicate than by its name.
_ASKED = {
    "生日": "生日|出生日期|(?:哪天|哪年|什么时候)出?生",
    "出生地": "出生地|哪里人|哪儿人|哪的人|老家|在哪.?出生|来自哪",
    "身高": "身高|多高",
    "体重": "体重|多重",
    "属相": "属相|属什么|生肖",
    "主演": "主演|谁演|演员有|参演",
    "演唱": "主唱|谁.?唱",
    "导演": "导演|谁导|谁拍",
    "类型": "类型|什么片|题材",
    "国家地区": "哪国|哪个国家|地区",
    "评分": "评分|几分|多少分",
    "地址": "地址|在哪|位置",
    "人均价格": "人均|价格|多少钱|消费|贵不贵|贵吗",
    "成分": "成分|什么做的|食材",
    "日期": "几号|日期|什么日子",
    "特色菜": "特色菜|招牌",
}
_CLAUSE = re.compile("[^，,。！!；;]+")
_SENTENCE = re.compile("[^。！!？?]+[？?]?")
# The subject under which the corpus files the date.
_TODAY = "聊天"
# These turn up in questions that do not ask for them. The time to give is the situation's.
_VAGUE = ("喜欢", "喜好", "时间")
_WEATHER = re.compile("天气|气温|温度|几度|多少度|冷不冷|热不热|下雨")


def declines(utterance: str) -> bool:
    seen = _SEEN.search(utterance) and not _PRAISE.search(utterance)
    return bool(seen or _REFUSAL.search(utterance))


def declined_kinds(utterance: str) -> set[Kind]:
    """Those refused as a whole: 不想看电影, but not 不想看这部电影."""
    return {
        kind
        for clause in _CLAUSE.findall(utterance)
        if _REFUSAL.search(clause) and not _ONE_ITEM.search(clause)
        if not re.search("换|别的|其[他它]|更|[他她]的", clause)
        for kind, words in _WORDS.items()
        if re.search(words, clause)
    }


def leaves(utterance: str) -> bool:
    return bool(_LEAVING.search(utterance))


def asks(utterance: str) -> bool:
    return bool(_QUESTION.search(utterance))


def wants_playing(utterance: str) -> bool:
    return bool(_PLAYING.search(utterance)) and not declines(utterance)


def wished_kind(utterance: str) -> Kind | None:
    """The kind of thing that the user asks to be recommended."""
    for clause in _CLAUSE.findall(utterance):
        if _WISHING.search(clause) and not declines(clause) and not _ONE_ITEM.search(clause):
            kinds = (kind for kind, words in _WORDS.items() if re.search(words, clause))
            if kind := next((kind for kind in kinds if kind != Kind.STAR), None):
                return kind
    return None


def mood(text: str) -> int:
    """-1 for low, 1 for high, and 0 where the words do not say."""
    return -1 if _LOW.search(text) else int(bool(_HIGH.search(text)))


def forecasts(catalogue: Catalogue) -> list[Fact]:
    return [fact for fact in catalogue.facts if "气温" in fact.object]


def asks_for_a_fact(utterance: str) -> bool:
    return any(re.search(pattern, _questions(utterance)) for pattern in _ASKED.values())


def asked_facts(utterance: str, catalogue: Catalogue, recent: Sequence[str]) -> list[Fact]:
    """The facts that answer a question: of an entity that it names, or else of a `recent` one."""
    questions = _questions(utterance)
    if _WEATHER.search(questions):
        return forecasts(catalogue)[:1]
    predicates = [name for name, pattern in _ASKED.items() if re.search(pattern, questions)]
    subjects = catalogue.named(utterance)
    # A title that the knowledge lacks must not get another's facts.
    if not subjects and not re.search("[《『]", utterance):
        # "It" may be the latest work, and is never an earlier one.
        works = [name for name in recent if catalogue.kinds.get(name) in (Kind.FILM, Kind.SONG)]
        subjects = (*(name for name in recent if name not in works[1:]), _TODAY)
    for name in subjects:
        own = (fact.predicate for fact in catalogue.praise(name))
        spelled = [one for one in own if len(one) > 1 and one in questions and one not in _VAGUE]
        wanted = dict.fromkeys([*predicates, *spelled])
        found = (_with_predicate(catalogue, name, predicate) for predicate in wanted)
        if facts := [some[0] for some in found if some]:
            return facts
    return []


def _questions(utterance: str) -> str:
    return " ".join(filter(asks, _SENTENCE.findall(utterance)))


def _with_predicate(catalogue: Catalogue, name: str, predicate: str) -> list[Fact]:
    if predicate not in ("主演", "演唱"):
        return [fact for fact in catalogue.about.get(name, ()) if fact.predicate == predicate]
    if catalogue.kinds.get(name) == Kind.STAR:
        return []
    credits = [fact for fact in catalogue.facts if fact.predicate == predicate]
    return [fact for fact in credits if fact.subject == name] + [
        Fact(name, predicate, fact.subject) for fact in credits if fact.object == name
    ]
