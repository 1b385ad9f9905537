# A scenario for `ernie-gen-rec chat`, `selfplay` and `serve`. The people and works are invented.
situation: 聊天时间:晚上20:00，在家里
goals:                     # the opening goal and the target; the planner finds the way between
  - 寒暄
  - 电影推荐: 雾港来信
profile:
  姓名: 林小满
  性别: 女
  职业状态: 工作
  喜欢的明星: [沈知秋]
  喜欢的电影: [纸鸢]
  拒绝: [新闻]
knowledge:
  - [沈知秋, 主演, 纸鸢]
  - [沈知秋, 主演, 雾港来信]
  - [沈知秋, 主演, 长街灯火]
  - [沈知秋, 生日, 1982-6-14]
  - [沈知秋, 成就, 青禾电影节最佳女主角]
  - [沈知秋, 评论, 演什么像什么，眼睛里全是戏]
  - [雾港来信, 评论, 一封迟到了二十年的信，看得人又暖又心酸]
  - [雾港来信, 类型, 剧情 爱情]
  - [雾港来信, 导演, 顾远舟]
  - [雾港来信, 评分, 8.1]
  - [长街灯火, 评论, 市井小人物的悲欢，笑着笑着就哭了]
