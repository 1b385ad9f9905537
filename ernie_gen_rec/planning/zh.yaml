# The planner's Chinese words. Model-written.
# What users call each kind of item.
kinds:
  电影: [电影, 影片, 片子, 大片]
  音乐: [音乐, 歌曲, 歌]
  新闻: [新闻, 八卦]
  兴趣点: [餐厅, 饭店, 馆子, 家店, 出去吃]
  美食: [美食, 吃东西, 吃的, 吃点, 吃什么, 吃啥]
  明星: [明星, 娱乐圈]
# These hold such a word, and name no kind.
not_kinds: [电影院, 歌手, 歌星, 歌词, 唱歌]
# These point at the item in hand without its name.
pointing: [这首, 那首, 这部, 那部, 这家, 那家, 这道, 这歌, 这片, 这个电影, 这电影, 它]
# A request to play that has only these words names no title.
playing: [播放, 播, 放, 点, 来, 一下, 一首, 一遍, 首, 给, 帮, 我, 想, 要, 听, 再, 能, 可以, 请, 麻烦, 你, 好的, 好, 行, 嗯, 那, 就, 快, 现在, 谢谢, 呗]
# With these, the bot books a table or plays a song.
booking: [预订, 预定, 预约, 订好, 订位, 订座, 你订, 您订, 下单]
starting: [播放, 放吧, 播吧, 放给, 你放, 您放]
