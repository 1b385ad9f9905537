"""Invented people, films and songs, and facts about them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import permutations, product
from random import Random
from typing import Any

from dialogue_kit.errors import InputError

Record = dict[str, Any]

_SURNAMES = "赵钱孙李周吴郑冯陈卫蒋沈韩杨朱秦许吕施孔曹严魏陶姜邹苏潘葛范彭鲁韦苗袁唐薛雷贺倪"
_NAME_CHARACTERS = (
    "山川河湖海江溪泉岛岸峰岭谷原野林森松柏竹梅兰菊荷桃杏柳枫桐桂藤萍叶根芽果穗禾麦茶"
    "春夏秋冬晨暮昼夜霞虹云雾霜雪露冰雨风潮浪波涛烟尘沙岩玉珠银铜铁锦纱绸墨砚笔纸书卷"
    "红橙黄绿青蓝紫灰翠碧丹朗暗淡浓清澄寒凉炎远近深浅长短宽圆孤双千万东西南北左右初末"
    "鹤燕鹰雁鸥雀鹿虎豹狼狐熊鲸鲤蝶蝉萤龙凤麟舟帆桥塔楼阁亭台窗门巷街村镇港湾园庭灯烛"
    "飞游归渡追寻望守藏眠醒梦醉笑舞奔漂落升沉燃照映摇吹敲织绘刻拾逐跃停留忆念思愿诺约"
    "琴笛鼓钟铃弦剑弓盾旗镜扇伞帘杯壶棋诗词谣谜信痕迹纹翼羽宁静悠遥恒瑞祥俊雅慧敏勇毅"
)
_CITIES = ("杭州", "成都", "西安", "青岛", "厦门", "昆明", "武汉", "沈阳", "兰州", "桂林")
_STAR_SIGNS = ("白羊座", "金牛座", "双子座", "巨蟹座", "狮子座", "天秤座", "射手座", "水瓶座")
_PRAISE = ("为人 谦虚", "做事 认真", "多才多艺", "待人 真诚", "幽默 风趣", "热心 公益")
_GENRES = ("喜剧", "悬疑", "科幻", "动作", "爱情", "历史", "冒险", "动画")
_FILM_COMMENTS = (
    "画面 很 美",
    "结局 出人意料",
    "台词 很 有趣",
    "节奏 很 紧凑",
    "故事 很 温暖",
    "配乐 很 出彩",
    "人物 很 鲜活",
    "细节 很 用心",
)
_SONG_COMMENTS = (
    "旋律 很 轻快",
    "歌词 很 动人",
    "前奏 很 抓 耳",
    "越 听 越 有 味",
    "嗓音 很 干净",
    "编曲 很 别致",
)
_SHORTEST_NAME = 3
# Few words in many pairs: a held-out name is new, but a vocabulary has its words.
_WORD_STARTS = ("Bel", "Cor", "Dav", "Esk", "Fen", "Gal", "Hal", "Jor", "Kel", "Mor", "Tav", "Vor")
_WORD_ENDS = ("adin", "brek", "dune", "enna", "holt", "isk", "mar", "oth", "ura", "wick")


@dataclass(frozen=True)
class Star:
    name: str
    birthplace: str
    sign: str
    praise: str


@dataclass(frozen=True)
class Work:
    """A film or a song."""

    title: str
    comment: str
    genre: str
    rating: str


class World:
    """Draws things at random, never giving a name that is part of another."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self._used_pieces: set[str] = set()

    def pick(self, *options: str) -> str:
        return self.random.choice(options)

    def person(self) -> str:
        return self._new_name(_SURNAMES, _SHORTEST_NAME)

    def latin_name(self) -> str:
        """Two capitalised words."""
        if not self._unused_latin_names:
            raise InputError("there are too few invented names for so many dialogues")
        return self._unused_latin_names.pop()

    def star(self) -> Star:
        return Star(
            self.person(), self.pick(*_CITIES), self.pick(*_STAR_SIGNS), self.pick(*_PRAISE)
        )

    def film(self) -> Work:
        return self._work(_FILM_COMMENTS)

    def song(self) -> Work:
        return self._work(_SONG_COMMENTS)

    def shuffled(self, facts: list[list[str]]) -> list[list[str]]:
        """The facts in an order that does not give the target away."""
        return self.random.sample(facts, len(facts))

    @cached_property
    def _unused_latin_names(self) -> list[str]:
        words = map("".join, product(_WORD_STARTS, _WORD_ENDS))
        names = list(map(" ".join, permutations(words, 2)))
        self.random.shuffle(names)
        return names

    def _work(self, comments: tuple[str, ...]) -> Work:
        title = self._new_name(_NAME_CHARACTERS, self.random.randint(_SHORTEST_NAME, 4))
        rating = f"{self.random.randint(6, 9)}.{self.random.randint(0, 9)}"
        return Work(title, self.pick(*comments), self.pick(*_GENRES), rating)

    def _new_name(self, initials: str, length: int) -> str:
        while True:
            name = self.pick(*initials) + "".join(self.random.sample(_NAME_CHARACTERS, length - 1))
            pieces = {name[i : i + _SHORTEST_NAME] for i in range(length - _SHORTEST_NAME + 1)}
            # A repeated character would look like a stutter to the decoder.
            if len(set(name)) == length and self._used_pieces.isdisjoint(pieces):
                self._used_pieces |= pieces
                return name
