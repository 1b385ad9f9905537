"""Words that name a kind of thing, or nothing, and so cannot stand for one entity."""

import re

from pk_chat.graph.spelling import plain

# Model-written. The linker also judges by the graph, but a small graph gives too little evidence.
_ENGLISH = """
a about after all an and any are as at be before between but by can could did do does for from had
has have he hello her here hi his how i if in into is it its many me more most much my new no not of
old on one or other our over please she should so some tell than thank thanks that the their them
then there these they this those to under was we were what when where which who whose why will with
would yes you your
big central east first good grand great high little national north royal saint south west
abstract album analysis article author book bridge building castle cathedral centre center church
city college company country department figure film garden hall history hotel house institute
introduction island journal lake library mount mountain movie museum novel palace paper park people
person place report research review river road school song square station street study table temple
time tower town university world year
"""
_CHINESE = """
一个 一下 为什么 什么 今天 你们 你好 可以 哪个 哪里 多少 如何 怎么 怎么样 我们 明天 没有 知道 谢谢
这个 这里 那个 那里 喜欢 推荐 附近 周边 时间 地址 电话 门票 开放 中国 中华 国家 国际 世界 人民
中心 书店 公司 公园 剧场 剧院 动物园 医院 博物 博物院 博物馆 历史 商场 图书馆 地方 城市 大学 大厦
学校 学院 寺庙 小说 广场 故居 教堂 文化 文章 旅游 明星 景区 景点 森林 植物园 歌曲 游乐园 电影
纪念馆 美术馆 美食 胡同 艺术 论文 车站 遗址 酒店 音乐 风景区 餐厅 饭店
"""
_WORDS = frozenset(_ENGLISH.split() + _CHINESE.split())


def telling_words(text: str) -> list[str]:
    """The words of a text that are not generic. A run of Han characters is one word."""
    return [word for word in re.findall(r"\w+", plain(text)) if word not in _WORDS]
