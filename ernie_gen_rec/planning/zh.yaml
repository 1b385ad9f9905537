# The planner's Chinese. Model-written. `language.Language` says what each entry is for.
space: ""
comma: ，
stop: 。
shortest_title: 3
# DuRecDial's, and DuConv's one.
types:
  寒暄: [greet]
  问答: [answer]
  问天气: [answer]
  问日期: [answer]
  问时间: [answer]
  音乐点播: [order, 音乐]
  新闻点播: [order, 新闻]
  关于明星的聊天: [chat, 明星]
  电影推荐: [recommend, 电影]
  音乐推荐: [recommend, 音乐]
  美食推荐: [recommend, 美食]
  兴趣点推荐: [recommend, 兴趣点]
  新闻推荐: [recommend, 新闻]
  播放音乐: [play, 音乐]
  再见: [goodbye]
  提问: [other]
  天气信息推送: [other]
  问User姓名: [other]
  问User性别: [other]
  问User年龄: [other]
  问User爱好: [other]
  话题: [other]
type_names:
  recommend: ["{}推荐", "推荐{}"]
  chat: ["关于{}的聊天", "聊{}"]
kinds:
  明星:
    words: 明星 娱乐圈
    subjects: 生日 星座 血型 身高 体重 属相 出生地 成就 简介 获奖 新闻
    is_title: false
  电影:
    words: 电影 影片 片子 大片 片 -电影院 -照片 -唱片 -图片 -片尾 -片头 -片段 -片长 -一片 -肉片 -鱼片
    subjects: 导演 国家地区 口碑
    credits: 主演
    offer: 给你推荐一部电影《{name}》
  音乐:
    words: 音乐 歌曲 歌 -歌手 -歌星 -歌词 -唱歌
    objects: 适合听
    credits: 演唱
    offer: 给你推荐一首歌《{name}》
  美食:
    words: 美食 菜品 吃东西 吃的 吃点 吃什么 吃啥
    subjects: 成分
    objects: 特色菜 适合吃
    is_title: false
    leads_to: 兴趣点
    offer: 给你推荐一道菜，{name}
  兴趣点:
    words: 兴趣点 poi 餐厅 餐馆 饭店 馆子 家店 出去吃
    subjects: 地址 人均价格 特色菜 订单量
    is_title: false
    offer: 给你推荐一家店，{name}
  新闻:
    words: 新闻 八卦
news: 新闻
predicates: 类型 评分 日期
relations:
  birthday: 生日 出生日期
  star_sign: 星座
  blood_type: 血型
  height: 身高
  weight: 体重
  zodiac_animal: 属相
  birthplace: 出生地
  awards: 获奖 成就
  introduction: 简介 剧情 内容 内容简介
  director: 导演
  cast: 主演
  rating: 评分
  genre: 类型
  country: 国家地区 国家
  reputation: 口碑 评论
  singer: 演唱
  ingredients: 成分
  address: 地址
  price: 人均价格 价格 定价
  specialty: 特色菜
  orders: 订单量
  author: 作者
reasons: 成就 获奖 简介 评论 特色菜 成分 类型 评分

cues:
  # In a profile's keys, and its values.
  liked: 喜欢 同意 -不喜欢
  rejected: 拒绝 没有接受 不喜欢
  gender: 性别
  # In the knowledge: what people have said, a forecast, the subject of the date, and predicates that nobody asks for.
  comment: 评论
  forecast: 气温
  today: 聊天
  vague: 喜欢 喜好 时间
  # Predicates that hint at a goal to come. Saved planners have them among their features.
  hinting: 新闻 喜欢
  # In the user's words.
  weather: 天气 气温 温度 几度 多少度 冷不冷 热不热 下雨
  other_day: 明天 后天 昨天 前天 下周 周末
  more: 推荐 别的 其他 其它 还有 再来 换
  this: 这
  near: 这 那
  personal: 你 你的 我的
  possessive: 的
  what: 啥 什么 哪
  joining: 、 和 跟 与 还有 以及 或者 或
  # A request to play that has only these words names no title.
  play_request: 播放 播 放 点 来 一下 一首 一遍 首 给 帮 我 想 要 听 再 能 可以 请 麻烦 你 好的 好 行 嗯 那 就 快 现在 谢谢 呗
  # In anyone's words: before a title, and in place of one.
  title: 播放 推荐 喜欢 一首 来首 放首 点首 想看 想听
  pointing: 这首 那首 这部 那部 这家 那家 这道 这本 那本 这款 那款 这歌 这片 这书 这个电影 这电影 它
  # In the bot's words.
  offering: 推荐 -推荐得 -推荐的 可以看 可以听 可以尝 可以去看 可以去听 可以去尝 看过吗 听过吗 看过么 听过么
  booking: 预订 预定 预约 订好 订位 订座 你订 您订 下单
  playing: 放 播 -放松 -放心 -放假 -放弃 -放在 -放下 -放学 -放映 -开放 -绽放 -奔放 -释放 -主播 -广播 -直播 -热播 -传播
  parting: 打扰 休息 祝 找我 叫我 再聊 去吧 忙吧
  comforting: 气馁 灰心 难过 伤心 没关系 没事的 别担心 辛苦 加油 放松 休息 调节 怎么了
  cheering: 不错 挺好 很好 真好 太好 恭喜 开心的事 好事
  birthday: 生日
  # After a predicate, these lead to its value.
  copula: 是 有 为 在
  # Knowledge holds viewers' comments as they wrote them, and these recommend nothing.
  damning: >-
    烂 -灿烂 差 -不差 -没差 -差不多 -差点 -差别 -差异 垃圾 难看 难听 难吃 没水平 没有水平 失望 -让你失望 -让您失望 -不会失望
    平平 无趣 不好看 不好听 牛逼 傻逼 装逼 骚 贱 他妈 特妈 卧槽
  praising: >-
    好听 好看 -不好看 -不好听 经典 感动 感人 精彩 佳作 喜欢 -不喜欢 不错 优秀 动听 温暖 值得 -不值得 细腻 出色 深情 有趣 幽默
    耐听 代表作 获得 棒 暖 魅力 真挚 震撼
  # For each gender: what shows it in a profile or a fact, how the user is addressed, and its pronoun.
  male: 男 影帝 天王 歌王 先生 哥哥 帅哥 他 -其他 -他们 -吉他
  female: 女 -女儿 -女友 影后 天后 歌后 女神 姐姐 她 -她们
  male_address: 先生 帅哥 小哥哥 小伙子 男士 男生 男孩
  female_address: 女士 美女 小姐 姑娘 女生 女孩
  male_pronoun: 他 -其他 -他们 -吉他 -他家 -他人
  female_pronoun: 她 -她们

templates:
  greeting: 你好呀，最近过得怎么样？
  goodbye: 好的，再见。
  offer: 给你推荐《{name}》
  chat: 说起{name}
  propose: 要为你播放《{name}》吗？
  play: 好的，为你播放《{name}》。
  announce: 我这里有一条{name}的新闻，要听听吗？
  news: 给你讲一条{name}的新闻：{words}
  fact: "{subject}的{predicate}是{object}"
  reason: 它的{predicate}是{object}
  forecast: 今天{subject}{object}
  # These lead in from the user's turn.
  instead: 好的，那换一个。{words}
  change: 好的，那聊点别的。{words}
  besides: 另外，再{words}
  unsure: 这个我答不上来。对了，{words}
  unable: 这个我帮不上忙。对了，{words}
  noted: 好的，记下了。对了，{words}
  aside: 嗯嗯。对了，{words}
  low: 唉，我懂。对了，{words}
  high: 真不错！对了，{words}
idle:
  no_fact: [抱歉，我这里没有这方面的资料。, 这个我也没查到，不好意思。]
  no_offer: [抱歉，这方面我这里暂时没有可以推荐的。, 不好意思，这个我手头也没有。]
  declined_all: [好的，不过我这里暂时没有别的可以推荐了。, 明白，我手头也没有别的了，我们随便聊聊吧。]
  declined: [好的，那就先不了。, 明白，那我们聊点别的。]
  unable: [抱歉，这个我帮不上忙。, 不好意思，这个我还做不到。]
  opinion: [我觉得挺不错的，值得一试。]
  unsure: [这个我还真答不上来。, 抱歉，这个我也不了解。]
  greet: [最近过得怎么样？]
  low: [辛苦了，要照顾好自己呀。, 别太往心里去，歇一歇吧。]
  high: [真好，替你高兴！]
  accepted: [希望你会喜欢。]
  listening: [嗯嗯。, 好呀，想聊什么随时说。, 嗯，我在呢。]
openings:
  提问: 你最喜欢哪位明星呀？
  问User姓名: 还不知道你叫什么名字呢？
  问User性别: 你是男生还是女生呢？
  问User年龄: 你今年多大了？
  问User爱好: 你平时有什么爱好？
statements:
  演唱: 《{subject}》是{object}唱的
  评论: 有人评价说：{object}
  简介: "{subject}是{object}"
  成就: "{subject}有个头衔：{object}"
  获奖: "{subject}得过{object}"
  日期: 今天是{object}
  口碑: "{subject}{object}"
