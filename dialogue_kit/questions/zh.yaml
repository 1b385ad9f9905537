# How questions are put in Chinese. Model-written. `language.Language` says what each list is for.
filler: >-
  请问 麻烦 你好 您好 谢谢 对了 好的 另外 还有 不过 但是 再问 顺便 那么 然后 帮我 给我 告诉我 告诉 能不能 有没有 可以
  知不知道 知道 了解 听说过 听说 去过 介绍 讲讲 讲 说说 聊聊 关于 说到 换成 查查 查 问问 问 一下 打算 准备 我们 咱们
  这个 那个 这里 那里 这儿 那儿 这边 那边 此处 此地 景点 地方 是什么 什么 是谁 是啥 怎么样 如何 的话
  它 他 她 这 那 该 你 您 我 想 去 在 到 能 请 的 是 吗 呢 呀 啊 吧 嘛 哦 嗯 哈 啦 了 么
minor: >-
  谁 啥 哪 哪个 哪些 哪里 哪儿 哪家 哪位 哪部 哪种 多少 几 几个 怎么 怎样 什么样 是不是 是否 有 有人 有谁 大家 好奇 记得 清楚 请教
  想要 觉得 来着 叫 叫做 属于 为 由 被 从 于 对 把 给 用 得 过 着 都 也 还 又 再 就 才 很 挺 太 多 要 会 不 没 没有 说 看 来 做
  个 本 部 首 家 座 款 位 种 条 张 支 些 一 一个 一些 这本 这部 这首 这家 这座 这款 这种 这位 本书 他们 它们 和 与 跟 及 或 还是
  比 更 此 里 面 里面 里边 分别 一共 总共 共有 主要 其他 别的
  今天 明天 后天 每天 当天 周末 周一 周日 星期天 工作日 平时 节假日 假日 春天 夏天 秋天 冬天 淡季 旺季 早上 晚上 上午 中午 下午
  现在 目前 最近 学生 儿童 小孩 孩子 老人 成人 大人 游客 每人 一张 一趟 一次 大概 大约 大致 一般 通常 具体 详细 准确
  到底 需要 应该 官方 客服 景区 信息 情况
classes: 书 书籍 小说 作品 文章 论文 歌 歌曲 专辑 电影 影片 游戏 公司 企业 机构 人 人物 东西 建筑 景点 药 药物 产品 手机 电脑 汽车
determiners: 这 那 哪 几 一 有 是 还 都 不
pronouns: 它 他 她 它们 他们 这里 那里 这儿 那儿 这边 那边 这个 那个 此处 此地 此 该 里面 里边
pointing: 这个 那个 这家 那家 这座 那座 这款 这本 这部 这种
choosing: 哪 什么 啥 谁 几
asking: >-
  吗 什么 多少 多久 多长 多大 多高 多重 多远 哪 几点 几个 几分 几号 几天 几岁 几部 几年 谁 怎么 怎样 如何 啥 咋 有没有 是否
  想知道 想了解 想问 告诉 查下 查一下 请问 介绍 讲讲 说说
lead_ins: 谁知道 谁能告诉 谁了解 谁清楚 哪位知道
light_verbs: 叫 叫做 用 来 做 属于 怎么 怎样
wants:
  time: 什么时候 啥时候 何时 哪年 哪一年 哪天 哪一天 几点 几号 几月 什么时间
  number: 多少 多久 多长 多大 多高 多重 多远 几
  person: 谁 哪位 什么人
  place: 在哪 哪里 哪儿 什么地方
counting: 几个 几部 几本 几首 几家 几座 几位 几种 几条 几名 多少
institutions: 医院 小学 中学 大学 学校 学院 幼儿园 酒店 宾馆 饭店 餐厅 商场 超市 大厦 小区 机场 地铁站 车站 站 地铁 银行 派出所
listing: 和 跟 、 以及 还有
joining: 和 与 跟 及 以及 还有 还是 或 或者 、 比
same: 同一 同一个 同一位 相同 同样 一样 一起 合作 共同 同
other: 还 也 其他 其它 别的 另外
further: 还有 还+什么 还+啥 还+哪 其他 其它 别的 更多
comparing: 比 更 比较 相比 还是 哪个 哪座
both: 都 共同 一起 合作 相同 同时
related: 关系 关联 联系 认识
greater: 高 长 大 重 贵 多 宽 深 快 远 久
smaller: 矮 低 短 小 轻 便宜 少 窄 浅 慢 近
earlier: 早 先 老 古老 大 年长 久 悠久
later: 晚 后 新 小 年轻 迟
inverting: 不如 没 没有
again: 呢 换成
why: 为什么 为何 为啥
beyond: 最 最高 最低 最大 最小 最多 最少 最早 最晚 最新 最老 最长 最短 最好 最差 最贵 最远 最后 没 没有 不是 除了 平均 总和 排名 第一 第二
bounds: 之前 之后 以前 以后 以上 以下 超过 低于 高于 早于 晚于 前 后
orders:
  noun: {subject: [X 的 P], object: [P 是 X, P 为 X, 谁 的 P, 以 X 为 P, X 是 哪个 U 的 P $, X 是 哪里 的 P $]}
onward_frames: [X 的 P 的 U, X 的 P 的 P 的 U]
part_frames: {any: [X 的 U P, X 的 U 的 P], price: [X U P]}
parts: 停车 餐厅 商店 厕所 寄存 酒店 索道 缆车 游船 导游 表演 午餐 纪念品 泳池 大门 房间 学校 邮箱
modifiers: 真实 准确 大致 主要 一般 通常 基本 全部 最新 正确 平均 最大 每年 对外 原来 详细 官方 工作 邮寄 联系
ages: 龄
not_nouns: 于 自 至
relations:
  address:
    names: 地址 位置 地点 所在地 位于 地理位置
    asks: 在哪 哪里 哪儿 哪个区 哪个地方 哪个城市 哪条 什么地方 啥地方 怎么走 怎么去 怎么过去 怎么找 咋走 咋去 坐落 导航 定位
  price:
    names: 门票 票价 价格 售价 定价 费用 人均 价钱
    asks: 多少钱 要钱 花钱 花多少 收费 免费 免费开放 买票 票 入场 贵 便宜 花销 花费 消费 几块 多少元
      入园 进去+钱 参观+钱 游览+钱 游玩+钱 参观+收费 游览+收费 游玩+收费
  phone:
    names: 电话 联系方式
    asks: 号码 联系 热线 咨询 打哪个
  hours:
    names: 开放时间 营业时间 开馆时间 开门时间
    asks: 几点 开放 营业 开门 关门 开馆 闭馆 开园 闭园 开着 开到 上班 下班 时候+进 时候能去 时候可以去 时间段 最早+进 最晚+进
  duration:
    names: 游玩时间 游览时间 参观时间 时长 片长
    asks: 多久 很久 多长时间 多少时间 小时 钟头 几天 半天 用时 耗时 玩+多久 逛+多久
  neighbours:
    names: 周边 附近 周边景点
    asks: 周围 旁边 边上 临近 邻近 毗邻 挨着
  description:
    names: 简介 介绍 描述 摘要 概述 简述
    asks: 讲讲 说说 讲什么 讲的是什么
  meaning:
    names: 定义 释义 含义 解释 意思 概念
    also_named: 比喻 象征 寓意
    asks: 指什么 指的是
  website:
    names: 官网 网址 网站 主页
    asks: 网页 链接
  date:
    names: 时间 日期 年份 年代
    asks: 哪年 哪一年 什么时候 啥时候 何时 哪天 几月 几号 什么日子
  birth_date:
    names: 生日 生于 出生日期 出生时间 出生年月 年龄
    asks: 时候+出生 时候生 哪年+出生 哪一年+出生 哪天+出生 哪年生 多大 几岁 多少岁 年纪
  birthplace:
    names: 出生地 生于 籍贯 祖籍 家乡
    asks: 哪里人 哪儿人 哪的人 哪里+出生 在哪+出生 出生在 老家 来自哪
  death:
    names: 逝世 去世 死亡
    asks: 死 过世
  country:
    names: 国籍 国家 国家地区 所属国
    asks: 哪国 哪国人
  author:
    names: 作者 编者 著者
    asks: 写 编写 创作 所著
  designer:
    names: 设计者 设计师 建筑师
    asks: 谁设计 谁建
  founder:
    names: 创始人 创办人 创建者
    asks: 谁+创办 谁+创立 谁+创建
  director:
    names: 导演
    asks: 谁导 谁拍 执导
  cast:
    names: 主演 演员
    asks: 谁演 演过 参演 出演
  singer:
    names: 演唱 歌手 演唱者 主唱
    asks: 唱
  workplace:
    names: 工作单位 任职机构 所在单位
    asks: 在哪+工作 任职 就职 上班
  occupation:
    names: 职业 职务 职位
    also_named: 任职 现任
    asks: 做什么的 干什么的 什么工作
  school:
    names: 毕业院校 母校
    asks: 毕业 就读
  spouse:
    names: 配偶 妻子 丈夫
    asks: 老婆 老公 夫人 嫁给 娶 结婚
  father:
    names: 父亲
    asks: 爸爸 爸
  mother:
    names: 母亲
    asks: 妈妈 妈
  head:
    names: 首席执行官 ceo 总裁 负责人 老板
    also_named: 拥有者 所有者
  motto:
    names: 宗旨 口号 理念 使命
  height:
    names: 身高 高度 海拔
    asks: 多高
  weight:
    names: 体重 重量 质量
    asks: 多重 几斤 多少斤
  length:
    names: 长度 全长 总长
    asks: 多长
  size:
    names: 面积 大小 尺寸
    asks: 多大 占地
  population:
    names: 人口 人数
    asks: 多少人
  rating:
    names: 评分
    asks: 几分 多少分
  kind:
    names: 类型 类别 种类 分类
    asks: 哪类 哪一类 哪种 哪一种 什么片 题材
  alias:
    names: 别名 别称 又名 又称 昵称 绰号 外号 异名 俗称 通称
    also_named: 又译 译名 通用名
    asks: 通常叫 一般叫 其他名字 别的名字 其他叫法 还叫 又叫 也叫 称为什么
  foreign_name:
    names: 外文名 英文名
    asks: 英文 英语
  abbreviation:
    names: 简称 缩写
  full_name:
    names: 全称 全名 正式名称
  ingredients:
    names: 成分 原料 食材 材料 材质
    asks: 什么做的
  use:
    names: 用途 作用 功能 功效
    asks: 什么用 用来
  reason:
    names: 原因 起因 由来 病因
    asks: 为什么 为何 引起 导致
  zodiac:
    names: 属相 生肖
    asks: 属什么 属啥
  speciality:
    names: 特色菜
    asks: 招牌 招牌菜
  founding:
    names: 成立 创办 创立 创建 建立
  construction:
    names: 开工 动工 始建
    asks: 开始建 开始修 修建
  completion:
    names: 竣工 建成 完工 落成
    asks: 建好 修好
  origin:
    names: 起源 发源 来源 出处
    also_named: 得名
    asks: 出自 源于 源自 怎么来的
  team:
    names: 球队 运动队 战队 俱乐部
    asks: 效力 加盟 踢球 打球
  coach:
    names: 教练 主教练 主帅
  stadium:
    names: 主场 球场 场馆 体育场
  capacity:
    names: 容纳 座位
    asks: 能坐 能装
  business:
    names: 经营范围 主营 业务
    also_named: 职能 任务 从事
    asks: 经营 做什么的 干什么的
  indication:
    names: 主治 适应症
    asks: 治疗 治什么 能治
  symptoms:
    names: 症状 临床表现
  districts:
    names: 辖区 下辖
    asks: 管辖
  masterpiece:
    names: 代表作 名作 知名作品
  latitude:
    names: 纬度 北纬 南纬
    asks: 坐标 经纬度
  longitude:
    names: 经度 东经 西经
    asks: 坐标 经纬度
