# Model-written questions, by the relation that they ask for. `|` or a new line ends one, and 《》 stands for any name.
birthday: |
  他哪天生的|她多大了|《》今年几岁|哪年的啊|是八零后吗|几月几号过生|他啥时候出生的呀|有四十了没
  她是九几年的吧|生日呢|年纪不小了吧|他今年贵庚|佢几多岁啊|好多岁了哦|多大岁数了这人
  告诉我她的出生日期|七零后还是八零后|他哪天庆生|请问《》的出生年月日是什么|芳龄几何|是三月生的不
  啥年代的人|该奔五了吧|他几时生日|年龄说一下|她成年了吗|想给他庆生，是哪天来着|老爷子高寿
  几几年生人|生于何年|他比我大还是比我小|夏天生的还是冬天生的|你晓得她哪阵过生不|是85年的吗
  他生日快到了没|帮我查查《》多大|三十出头吧她|边年出世嘅|生辰是哪一日|这哥们儿得有六十了吧
  how old is he|when was she born|is 《》 over forty|what year was he born in|and her birthday
  born in the 80s or the 90s|tell me his date of birth|what's her age now
star_sign: |
  他啥座的|什么星座呀|《》是天蝎吗|她是处女座吧|星座呢|哪个座|狮子还是白羊|是不是双鱼的
  这么龟毛，处女的吧|佢咩星座|他是啥子座的哦|火象还是水象|太阳星座是啥|说说她是什么座
  请问《》属于哪个星座|跟我一个星座不|摩羯的没错吧|十二星座里他占哪个|是风象的吗|她水瓶的不
  该不会是射手吧|我猜金牛，对不|他是巨蟹男吗|天秤女吗她|双子还是巨蟹啊|查下他的星座
  你知道她什么座不|啥座啊这位|是土象星座么|想看看跟我配不配，他什么座|黄道十二宫他是哪宫
  系唔系天蝎座|他也是白羊？|那《》又是什么座|星座报一下|她到底是哪个座的来着|嘛星座
  这脾气是狮子座吧|求爱豆星座|他星盘太阳落哪
  what's his sign|is she a leo|《》 is a scorpio right|virgo or libra|and the star sign
  tell me her horoscope sign|is he a fire sign|which sign does she fall under
blood_type: |
  他什么血型|啥血啊|是O型吗|她A型的吧|血型呢|A还是B|《》是AB型不|哪个型的血|是熊猫血吗
  佢咩血型|啥子血型哦|跟我一样是B型吗|告诉我他是哪型血|请问《》的血型是哪一种|是不是o型血
  他流的是什么型的血|万能血吗他|血是啥型的|我猜是A型血，对吧|查一下她血型|ab还是o啊|她是稀有血不
  Rh阴性还是阳性|你晓得他是啥血不|这性格像B型血，是不|验血是哪一型|ABO里他是哪种|资料上写的几型血
  那《》是什么血|他也是O型？|血型知道不|系唔系A型血|他能给A型的人输血吗|该不会是AB吧
  说下血型呗|她什么型血来着|b型的么|他俩字母的那个血型吗|血型方便透露下吗|她献血的话算哪型
  what's his blood type|is she type O|A or B blood|and the blood group|《》 is AB right
  tell me her blood group|does he have a rare blood type|is he rh negative
height: |
  他多高|有一米八吗|她个子高不|《》几米几|身高呢|个头咋样|一米七还是一米八|他挺矮的吧
  多少公分|佢几高啊|好高哦他，有一米九没|她海拔多少|净身高多少|有180不|告诉我他有多高
  请问《》的身高是多少厘米|多大个儿啊|比我高吗|她不到一米六吧|脱了鞋有多高|是大高个不
  一米几啊她|个儿高么|他有好高嘛|算高的还是矮的|官方身高报一下|过一七五了没|是小个子吗
  她长得高挑不|几厘米呀|看着不高，实际呢|他得有185吧|查查《》的个头|够不够一米七
  佢高唔高|多少cm|他身长几尺|她168？|站起来多高啊|这大长腿得多高啊
  how tall is he|is she over six feet|is 《》 short|and his height|how many cm is she
  tall or short|tell me how tall she stands|he's about 5'9 right
weight: |
  他多重|她多少斤|有一百斤吗|《》几公斤|体重呢|胖不胖|她不到九十斤吧|多沉啊他|佢几多磅
  有好重哦|上秤多少|过百了没|胖还是瘦|告诉我她几斤|请问《》的体重是多少千克|他有70kg不
  这么瘦得多少斤啊|分量不轻吧他|比我重吗|一百二还是一百四|他啥吨位|官方体重报一下|几斤几两
  她很轻吧|现在瘦到多少了|得有一百六十斤吧|称起来多重|多少kg|你晓得她好多斤不|佢重唔重
  查下他多少公斤|她才八十斤？|他斤数多少|看着挺壮，有多重|体重过两百了吗|那《》几斤呢
  是不是五十公斤左右|她身子有多沉|他算重的不|说说她体重呗
  how much does he weigh|is she under 50 kilos|how heavy is 《》|and her weight|how many pounds
  is he heavy or light|tell me what she weighs|he's around 80 kg right
zodiac_animal: |
  他属啥|属什么的呀|《》属龙吗|她属兔的吧|生肖呢|属相是啥|属牛还是属虎|佢属咩|属啥子的哦
  是猴年生的不|跟我一个属相吗|告诉我她属什么|请问《》的生肖是什么|十二生肖里是哪个|他属马不
  今年是他本命年吗|是不是属狗的|该不会属蛇吧|我猜属羊，对不|她肖什么|属哪个动物|属嘛的
  鸡年的还是狗年的|查查他属相|他也属猪？|属老鼠的么|那《》属啥呢|你知道她属啥不
  系唔系属虎|大龙还是小龙|他是啥动物年出生的|属相报一下|她属什么来着|是虎宝宝吗
  这哥们儿属啥的啊|想看看属相合不合，他属啥|她是属小兔子的没错吧|本命年是什么年|他生肖排哪个
  what's his chinese zodiac|was she born in the year of the dragon|ox or tiger|and the zodiac animal
  is 《》 a rabbit|which animal year is he|tell me her animal sign|he's a monkey year right
birthplace: |
  他哪里人|老家哪的|《》是北京人吗|她在哪出生的|籍贯呢|哪儿的人啊|南方人还是北方人|佢边度人
  是哪点的人哦|东北的吧他|她家乡在哪|告诉我他生在哪儿|请问《》的出生地是哪里|哪旮旯的人
  跟我是老乡不|是香港出生的吗|他哪个省的|何方人士|祖籍哪里|她是川妹子吧|台湾人还是大陆人
  他打哪儿来的|听口音是湖南的吧|在国外生的吗她|故乡是哪座城市|佢喺边度出世|啥地方人
  他是土生土长的上海人不|查查《》老家|生于何地|他是哪国人|她是广东的？|山东汉子吗
  哪方水土养出来的他|是本地人么|她从小是哪儿的|阿是苏州人|说说他是哪的人|这姑娘哪儿人呐
  where is he from|where was she born|is 《》 from beijing|and his hometown|northerner or southerner
  tell me her place of birth|he's a hong kong native right|which city does she come from
awards: |
  他拿过啥奖|得过奖没|《》获过什么奖项|是影帝吗|她拿过影后不|奖呢|有啥荣誉|佢攞过咩奖
  得过啥子奖哦|拿的金马还是金像|这片子获奖了吗|说说他的获奖经历|请问《》有哪些获奖记录
  有提名吗|拿过奥斯卡没|奖杯不少吧|她封后了没有|入围过啥|有金曲奖不|他有什么成就
  最大的奖是哪个|是不是拿过最佳男主角|大满贯了吗|列一下她得的奖|有啥拿得出手的奖|捧过几座奖杯
  一个奖都没有吧|这书得过茅盾奖吗|斩获过哪些大奖|他是视帝不|有奖项傍身吗|评上过最佳新人没
  在电影节上有收获吗|有冇得过奖|她都被颁过什么奖|陪跑还是真拿奖了|有啥头衔荣誉没|这歌得奖了吧
  what awards has he won|did she ever win an oscar|any prizes for 《》|and the awards|was it nominated
  list her honours|did he win best actor|has it picked up any trophies
introduction: |
  他是谁啊|《》是干啥的|讲的啥|介绍一下呗|这人谁|啥剧情|说的是什么故事|佢系边个|是哪个哦，不认识
  她什么来头|简介呢|大概内容说说|请简单介绍一下《》|没听过，科普下|这书写的啥|他是演员还是歌手
  主要讲什么的呀|何方神圣|给我讲讲这个人|剧透一下|讲咩嘅|啥情节啊|是讲一个小孩寻亲的吗
  她是做什么的|说说他的基本情况|故事梗概来一个|这片儿演的啥事儿|《》是个啥|摆一下他是啥子人嘛
  能详细说说她吗|他什么背景|一句话概括下|关于什么的|这哥们儿干嘛的|求科普这位|内容是啥
  这歌唱的是什么事|我想了解一下《》|他是个唱歌的吧|她有啥经历|主线是什么
  who is he|what's it about|tell me about 《》|what's the plot|never heard of her, who's that
  give me a quick summary|what does he do|and the storyline
director: |
  谁导的|谁拍的这片|《》是哪个导演的|导演呢|是张艺谋拍的吗|冯小刚导的吧|执导的是谁|边个导嘅
  哪个拍的哦|是他自己导的不|陈凯歌还是姜文拍的|告诉我导演是谁|请问《》由谁执导|谁掌镜
  出自哪位导演之手|是大导的片吗|导儿是哪位|新人导演拍的么|自导自演吗|谁执的导筒|是不是王家卫的片子
  这戏谁导的呀|导演叫啥名|查下谁拍的|这风格是诺兰的吧|女导演拍的？|哪位大神拍出来的
  跟上一部是同一个导演不|幕后掌舵的是谁|你晓得是哪个导的不|导演有名吗，是谁|谁当的导演
  那《》又是谁拍的|系唔系杜琪峰拍嘅|拍这电影的人叫什么|李安的作品吗|哪个鬼才导的|报下导演名字
  who directed it|who made 《》|is it a spielberg film|and the director|nolan or villeneuve
  tell me who was behind the camera|did he direct it himself|who helmed this one
cast: |
  谁演的|都有谁啊里面|《》主演是谁|演员呢|有周迅吗|男主谁|女一号是哪个|边个做主角|哪些人演的哦
  是葛优演的吧|阵容咋样，都有谁|告诉我演员表|请问《》由哪些演员出演|啥卡司|有大牌参演不
  主角是刘德华还是梁朝伟|他跟谁搭戏|里头有我认识的明星吗|谁挑大梁|配角都有谁|女主是她不
  还有谁出演|领衔的是哪位|反派谁扮的|有哪些腕儿|他在里面有角色没|一番是谁|有流量明星吗
  列一下主要演员|这戏谁主演的呀|男女主分别是谁|有谁客串|是不是成龙演的|有冇周星驰份
  出镜的都是谁|演她对手戏的是哪个|那《》是谁演的呢|都请了哪些戏骨|谁担纲的
  who's in it|who stars in 《》|is tom hanks in it|and the cast|who plays the lead
  name the main actors|any big names acting in it|is the heroine played by her or someone else
rating: |
  几分啊|豆瓣多少|《》评分高吗|有八分没|分数呢|打几星|及格了不|几多分|好多分哦|上9了吧
  七分还是八分|告诉我它的得分|请问《》的评分是多少|分高不高|这店几颗星|点评上多少分|是五星吗
  网友给打了几分|满分十分能拿几分|分不低吧|imdb多少|有4.5不|查下分|均分多少|低于六分吗
  是高分片不|星级咋样|现在多少分了|开分多少|猫眼给几分|分儿怎么样|这家评了几分|过七了没有
  评分报一下|比上一部分高吗|那《》几分呢|这书豆瓣几颗星|高唔高分|该不会才五分吧|综合打分如何
  what's it rated|how many stars|is 《》 above 8|and the score|what did it get on imdb
  is the rating high or low|tell me its score out of ten|it's a five star place right
genre: |
  啥类型的|是喜剧吗|《》算什么片|什么题材|类型呢|爱情片还是动作片|恐怖的不|咩类型嘅戏|啥子片哦
  是悬疑的吧|属于哪一类|告诉我这是哪种片子|请问《》属于什么类型|文艺片么|搞笑的还是催泪的
  是科幻不|不是鬼片吧|哪一挂的电影|啥路子的片|武打的吗|这书是推理类的吗|动画片？
  归到哪个类别|什么风格的|是不是战争题材|商业片还是文艺片|算剧情片吗|古装的还是现代的
  这是纪录片吧|分类是啥|是言情还是武侠|系唔系笑片|它走的什么路线|警匪那种吗|哪种调调的片子
  标签都有啥|那《》是啥类的呢|惊悚向的么|说下片子的种类|是合家欢类型不
  what kind of film is it|is it a comedy|《》 is horror right|and the genre|romance or action
  what category is it in|tell me what type of book it is|is it sci-fi
country: |
  哪国的片|是国产的吗|《》哪个国家拍的|美国片吧|国家呢|日本的还是韩国的|港片不|边个国家嘅戏
  哪国的哦这电影|是进口片么|告诉我是哪国出品的|请问《》的制片国家是哪里|国内的国外的|好莱坞的吗
  哪儿产的片子|是外国片不|产地是哪|这是印度电影吧|大陆的还是台湾的|哪个地区的片|是不是合拍片
  欧洲那边的电影吗|老外拍的？|咱们国家的片子吗|西片还是港产片|出品地区说一下|法国的么
  这片来自哪里|是华语片没错吧|哪国货|泰国拍的不|查下是哪国电影|那《》是哪国的呢|英国出的吗
  这剧是哪个国家的|算内地片吗|是引进的还是本土的|片子国别是啥|系唔系日本片|这动画哪国做的
  which country is it from|is it an american film|《》 is korean right|and the country
  domestic or foreign|where was the movie produced|is it hollywood|tell me what nation made it
reputation: |
  口碑咋样|大家都怎么说|《》评价好吗|好看不|风评呢|网友咋评的|好评多还是差评多|好唔好睇
  看过的人觉得咋样|是烂片吗|说说别人的评价|请问《》的口碑如何|值得看不|观众买账吗|有人吐槽没
  反响怎么样|评论区都说啥|被骂得惨吗|他名声好不好|路人缘咋样|不会踩雷吧|都说巴适不嘛
  影评怎么讲|夸的多吗|是神作还是烂作|翻车了没|读者反馈如何|外界怎么看她|靠谱不这片
  念两条评论听听|挺受好评的吧|大伙儿觉着行不行|吃过的都怎么说|有啥短评|是不是两极分化
  业内对他评价高不|啲人点讲|网上风向如何|这片到底咋样啊|她在圈里名声怎样
  what do people say about it|is it any good|how are the reviews for 《》|and the word of mouth
  do critics love it or hate it|was it well received|tell me what viewers think|is he well regarded
singer: |
  谁唱的|这歌谁的|《》是哪个唱的|歌手呢|是周杰伦唱的吗|王菲的歌吧|原唱是谁|边个唱嘅
  哪个唱的哦|男的唱的还是女的唱的|告诉我演唱者|请问《》由谁演唱|是他唱的不|这是谁的声音
  陈奕迅还是张学友唱的|哪位歌手的|主唱是谁|哪个乐队的歌|谁献唱的|是不是她的歌|唱这首的叫啥
  这嗓子是谁啊|跟谁合唱的|查下谁唱的|是组合唱的么|最早谁唱的|这曲儿谁唱的来着|演唱的人是哪位
  系唔系Beyond嘅歌|这版是谁翻唱的|听着像林俊杰，是吗|那《》又是谁唱的|开口的是哪位大神
  出自哪个歌星|报下歌手名|是本人唱的吗|你晓得是谁的歌不|这首谁演绎的|五月天的？
  who sings it|whose song is 《》|is it by adele|and the singer|who's the artist on this track
  sung by him or by her|tell me who performs it|which band is this
ingredients: |
  用啥做的|里面有什么|《》要哪些材料|食材呢|有肉吗|放辣椒不|猪肉的还是牛肉的|用咩整嘅
  里头有些啥子哦|是鸡肉做的吧|告诉我要备什么料|请问《》的主要原料是什么|都搁啥了|有花生没
  主料是啥|配料有哪些|做这个得买点啥|放不放香菜|是纯素的吗|啥馅儿的|这菜拿什么炒的
  含海鲜不|用的什么鱼|要加哪些佐料|有葱姜蒜么|列个用料清单|是不是豆腐做的|里边那是啥肉
  有冇落鸡蛋|啥成分|配菜都用啥|这玩意儿啥做的|要用到面粉吗|汤底是拿什么熬的|调料要啥
  那《》里有啥呢|是米做的还是面做的|不含内脏吧|辅料说一下|都有哪几样东西在里面
  what's it made of|what goes into 《》|is there meat in it|and the ingredients|pork or beef
  tell me what i need to buy to make it|does it contain nuts|it's made with tofu right
address: |
  在哪儿啊|这店在哪|《》什么位置|地址呢|怎么走|在市中心吗|哪条街|喺边度|在哪个塌塌哦
  是在朝阳区吧|城东还是城西|发个定位|请问《》的具体地址是什么|搁哪儿呢这家|离我远不|咋过去
  在商场里面吗|门牌号多少|哪个区的店|靠近哪里|开在什么地方|告诉我去哪找这家店|在几楼
  是学校旁边那家不|导航到哪|坐落在哪|附近有啥地标|位置发我|点去啊|我上哪儿吃去，给个地儿
  在哪条路上来着|地方偏不偏|店在啥子地方|是不是在火车站那边|求坐标|那《》在哪呢|打车跟师傅说去哪
  在哪一片儿|地点说一下|就在附近吧
  where is it|what's the address of 《》|is it downtown|and the location|how do i get there
  which street is it on|send me where the place is|east side or west side
price: |
  多少钱|贵不贵|《》人均多少|价格呢|一百块够吗|啥价位|便宜不|几多钱啊|好多钱哦|不便宜吧
  人均五十还是一百|告诉我大概花多少|请问《》的人均消费是多少|吃一顿得多少|俩人三百够不|咋卖的
  消费高吗|要几个钱|贵唔贵|得花多少米|实惠不|学生党吃得起吗|一个人要多少预算|会不会很烧钱
  平价还是高档价|一份几块|报个价|得带多少银子|钱包扛得住吗|人均过两百没|收费怎么样
  相因不嘛|客单价多少|那《》啥价呢|划算吗这家|搓一顿啥花销|价钱咋样|是不是死贵|每位多少元
  AA下来一人多少
  how much is it|is 《》 expensive|what's the cost per person|and the price|cheap or pricey
  will fifty bucks cover it|tell me what a meal runs there|is it affordable
specialty: |
  招牌是啥|他家啥好吃|《》有什么特色菜|必点的呢|去了点啥|拿手菜是哪道|有咩好食|有啥子好吃的哦
  招牌是烤鸭吗|主打什么|推荐几道他家的菜|请问《》的招牌菜有哪些|主打鱼还是虾|啥菜最出名
  镇店之宝是啥|有啥必吃的|这家什么做得最好|头牌菜是哪个|是靠酸菜鱼出名的吧|第一次去该点什么
  看家菜说一下|有啥硬菜|店里爆款是哪道|特色呢|他家最绝的是什么|点哪个不踩雷|有独门菜不
  大厨最擅长做啥|去那儿吃什么好|告诉我他家的当家菜|有啥别家吃不到的|哪道菜不能错过|是不是主打火锅
  那《》招牌是什么呢|边味最出名|大家去都冲哪道菜|这馆子以啥见长|有啥推荐菜没|闭眼点哪个
  what's their signature dish|what should i order at 《》|what are they known for|any must-try dishes
  is the duck their specialty|and the house special|tell me their best dish|famous for fish or for ribs
orders: |
  卖得好吗|销量咋样|《》有多少单|生意火不火|订单量呢|月售多少|点的人多不|多唔多人帮衬
  生意好不好哦|一个月上千单了吧|火爆还是冷清|告诉我它卖了多少单|请问《》的订单量是多少|人气高吗
  有多少人下过单|这店红不红|吃的人多吗|单量大不|卖出去多少份了|是热门店吗|销量过万没
  客人多不多|买卖咋样|一天能出几单|这家受欢迎不|爆单了吗|成交量多少|有人点他家么|旺唔旺场
  查下销量|不会没人光顾吧|走量怎么样|外卖单多吗|热度如何这家店|多少人吃过|那《》卖得咋样呢
  销量排得上号不|是不是很多人订|累计几单了|生意红火不
  how many orders do they get|is 《》 popular|does it sell well|and the sales|busy place or dead
  tell me their monthly order count|do lots of people order from there|over a thousand orders right
author: |
  谁写的|这书谁的|《》作者是谁|作者呢|是余华写的吗|金庸的吧|哪个作家的|边个写嘅书|哪个写的哦
  莫言还是贾平凹写的|告诉我是谁著的|请问《》出自哪位作家之手|是他写的不|谁的大作|执笔的是谁
  写书的叫啥|原著是谁写的|女作家写的么|哪位大大写的|这小说谁写的来着|笔者是哪位|是不是鲁迅的
  著者是谁|查下谁写的这本|出自谁的笔下|这文笔是张爱玲吧|作者笔名叫什么|跟上一本是同一个人写的吗
  系唔系亦舒写嘅|谁码的这本|那《》又是谁写的|报下作者名|是外国作家写的不|东野圭吾的？
  这本是何人所作|你晓得写这书的是哪个不|撰写人是谁|谁创作的这部小说|是她本人写的书吧
  who wrote it|who's the author of 《》|is it by stephen king|and the writer|whose book is this
  tell me who penned it|orwell or huxley|did she write the novel herself
unlisted: |
  他结婚了吗|她老公是谁|有对象没|《》有几个孩子|离了吧他俩|跟谁传过绯闻|还单着呢吗|佢有冇拍拖
  他老婆多大|她儿子多高|他爸是干啥的|她妈妈哪里人|他女儿属啥|她男朋友什么星座|他媳妇生日哪天
  他弟弟多重|有兄弟姐妹不|她老公拿过奖吗|哪个学校毕业的|啥学历|是科班出身吗|学的什么专业
  北电还是中戏|签的哪家公司|经纪人是谁|哪年出道的|他片酬多少|身家有多少|现在住哪|微博叫啥
  粉丝有多少|她本名叫什么|英文名呢|他啥民族|穿多大码的鞋|她整过容没|有啥爱好|他养猫吗
  最近在忙啥|会说英语不|他喜欢吃什么|演唱会啥时候开|退圈了吗|代言了什么牌子|他近视不|她mbti是啥
  片子多长|几个小时啊|啥时候上映的|哪年的电影|票房多少|破十亿了没|有续集吗|在哪能看|有彩蛋不
  编剧是谁|配乐谁做的|在哪取的景|投资多少钱|一共几集|有3D版吗|要会员不|有中文字幕没|下映了吧
  制片人是哪个|拍了多久|有删减吗|谁作的词|谁谱的曲|哪张专辑里的|这歌哪年发的|歌词是啥
  有MV吗|这首几分钟|编曲呢|什么调的|有伴奏版不|哪里能下载|哪家唱片公司发的
  几点开门|营业到几点|周一开不开|几点打烊哦|好停车吗|有车位没|要排队不|得等多久|能订位吗
  有包间不|电话多少|能刷卡吗|有wifi没|可以带狗不|老板是谁|开了几年了|能开发票吗|有宝宝椅么
  多少卡路里|热量高不|吃了会胖吗|孕妇能吃不|要炖多久|能放几天|这菜谁发明的|用多大火|配什么酒好
  多少页|这书多少字|哪个出版社的|啥时候出版的|谁翻译的|有电子版吗|完结了没|一共几册
  你多大了|你是哪里人|你啥星座|你多高呀|你属什么的|你生日哪天|你喜欢谁|你爱吃啥|你有对象吗
  你多少斤|你最爱哪部电影|你是谁做出来的|你什么血型|你会唱歌不|明天下雨吗|现在几点了
  is he married|who's her husband|how old is his wife|how tall is her son|where did she go to school
  which agency is he with|what's his net worth|how long is the movie|when did 《》 come out
  how much did it gross|is there a sequel|who wrote the lyrics|which album is it on
  what time do they close|is there parking|do i have to queue|can i book a table|how many calories
  how many pages|who published it|how old are you|what's your favourite film|where are you from
  where can i stream it|does she have kids
none: |
  原来他都这么大了|看不出来有五十了|跟我同一天生日诶|我是九五年的|我下周过生日|年龄不是问题
  保养得真好，一点不显老|生日我记下了|比我还小两岁呢|我今年三十了|管他几岁，帅就完了
  怪不得，天蝎的嘛|我也是双鱼座|我不信星座|处女座果然追求完美|狮子座跟我最配了|原来是这个座的
  我妈就是摩羯|什么星座我都无所谓|我是O型血|居然跟我一个血型|AB型挺少见的|我都不知道自己啥血型
  B型血的人性格好|血型这东西不准的|哦哦A型啊|好高啊|一米八五真不错|我才一米六|这个头绝了
  没想到他这么矮|我就喜欢个子高的|身高不重要啦|比我高一个头|多高都不影响我喜欢他|难怪腿那么长
  太瘦了吧|才九十斤，羡慕|我一百四十斤|我得减肥了|这体重管理真牛|胖点也好看|我又重了三斤|好轻哦
  我也属虎|属龙的就是霸气|今年我本命年|原来属兔啊|跟我爸一个属相|生肖还挺合的|我家娃属猴
  原来是老乡|我也是四川的|我老家在山东|那地方出美女|难怪一口东北腔|他家乡我去过|我在北京出生的
  哪里人都一样|拿了这么多奖真厉害|影帝实至名归|这奖早该给她了|得不得奖无所谓|我小时候也得过奖
  不愧是金马影后|好犀利，攞咁多奖|没获奖可惜了|听你介绍挺有意思|这剧情我喜欢|我知道他是谁
  故事好感人|原来讲的是这个|别剧透啊|这下认识她了|不用介绍了|经历真励志|内容听着有点沉重
  这导演我很喜欢|原来是他拍的|难怪拍得这么好|谁导的不重要|他导的片我都看过|我以前想当导演
  大导出手就是稳|阵容太强了|主演是我男神|演得真好|冲这卡司我也得看|全是老戏骨啊|谁演的我都看
  女主美炸了|原来她也在里面|分挺高的嘛|九分，牛啊|我给它打满分|我从来不看评分|这分数有点低
  豆瓣分也就图一乐|五星好评必须的|才六分，算了|我最爱看喜剧|恐怖片我不敢看|这类型正合我意
  原来是悬疑片|什么类型我都行|文艺片看得我犯困|题材蛮新鲜的|国产片越来越好了|我常看韩国电影
  原来是法国的|还是港片有味道|哪国的都行|支持国货|口碑好我就放心了|大家都说好看|评价不错嘛
  别人怎么说我不在乎|我朋友也夸过|难怪差评那么多|果然名不虚传|唱得太好听了|原来是她唱的
  这歌手我粉了十年|我也会唱这首|还是原唱有感觉|谁唱都没他好听|嗓音yyds|我唱歌跑调
  用料真足|我不吃香菜|原来是豆腐做的|食材家里都有|我对花生过敏|有肉我就爱|材料挺简单的|看着就巴适
  离我家挺近|那条街我熟|我知道在哪儿|地址收到了|有点远啊|我就住那附近|位置蛮方便|在哪吃都一样
  好便宜|太贵了吃不起|人均五十还行|价格挺实在|多少钱都值|我这个月没钱了|好抵食啊|贼拉划算
  招牌菜听着就馋|那我就点这个了|他家烤鸭我吃过|特色菜都是我爱吃的|我的拿手菜是红烧肉|吃啥都行
  生意真火|卖得这么好啊|销量好吓人|这么多人点肯定不差|我也下过单|人气果然旺
  原来是他写的|这作者文笔超好|她的书我全买了|写得真不错|我也想写小说|谁写的我早知道了
  好的知道了|谢谢你告诉我|你懂的真多|涨知识了|哈哈哈绝绝子|要得要得|回头去看看|可不是嘛
  他都结婚了啊，心碎|我最烦排队|两个小时正好|我没问他多大
  wow he's tall|i'm a leo too|she doesn't look her age|my birthday is in may|i'm type O myself
  i need to lose some weight|i was born in the year of the ox|oh that's my hometown|he deserved that award
  what a great story|i know who she is|i love that director|what a cast|that's a high score
  i never trust ratings|comedies are my favourite|i watch a lot of french films|glad people like it
  she sings beautifully|i'm allergic to peanuts|that's close to my place|that's pretty cheap
  i'll try their signature dish|no wonder it sells so well|i've read all of his books
  thanks, good to know|i don't care how old he is|how lovely|didn't know she wrote it|sounds delicious
