# How the referee reads a scenario and the bot's words. Model-written.
kinds:
  明星: [明星]
  电影: [电影, 影片]
  音乐: [音乐, 歌曲, 歌]
  美食: [美食, 菜品]
  兴趣点: [兴趣点, poi, 餐厅, 餐馆, 饭店]
  新闻: [新闻]
# The kind of each goal type's topic.
topics:
  {电影推荐: 电影, 音乐推荐: 音乐, 播放音乐: 音乐, 音乐点播: 音乐, 美食推荐: 美食, 兴趣点推荐: 兴趣点,
   新闻推荐: 新闻, 新闻点播: 新闻, 关于明星的聊天: 明星}
# The predicates that give away the kind of their subject, of their object, or of a star's work.
subjects:
  电影: [导演, 口碑, 国家地区]
  兴趣点: [地址, 人均价格, 特色菜]
  美食: [成分]
  明星: [生日, 出生地, 星座, 身高, 血型, 简介, 成就, 新闻]
objects: {美食: [特色菜, 适合吃], 音乐: [适合听]}
credits: {主演: 电影, 演唱: 音乐}
# Regular expressions. `@` is an item's name.
signs:
  disliked: ^(拒绝|没有接受|不喜欢)
  # Naming an item is not yet recommending it: that takes such words, or a fact about it.
  recommending: "推荐|建议|安利|介绍|适合|值得|不妨|要不要|不错|很棒|好[看听吃]|这家|喜欢|怎么样|错过|播放\
    |经典|感兴趣|换一|来一|@呢|[看听尝试吃]([看听尝试]|一[下看听]|过)|(可以|一定|要|想|去|来)[看听尝试吃去]"
  against: (?<!要)[不别](要|太)?(推荐|建议|适合|值得|好[看听吃]|去?[看听吃](@|了|$))|别去
  pointing: 这[首部家道]|那[首部家道]|它
  serving: (正在|马上|这就|开始|已经?|[为给帮][你您]).{0,4}(播放|预[订定]|订)
  offering_to_serve: 播放|预[订定]
  asking: (\?|？|吗|么|(哪|谁|怎么样|如何|多大).{0,5})[。！!]?$
  greeting: 好|嗨|哈喽|早|怎么样|如何|干嘛|在吗|hi|hello
  parting: 再见|拜拜|晚安|再聊|下次[聊见]
  unable: 无法|不能|放不了|没有
