# Common relations and how people ask for them. Model-written.
#   predicates: a pattern that the whole of a graph's predicate matches, in lower case
#   cues:       a pattern that a question about it holds, though it may not name the predicate
#   questions:  for generated dialogues; {} is the entity, or a pronoun
address:
  predicates: .*地址|.*位置|地点|所在地.?|位于|address|location|(is )?located (in|at)|place|city|country
  cues: 地址|位置|地点|在哪|哪[里儿]|哪个(区|地方|城市|国家)|哪条|什么地方|啥地方|怎么(走|去|过去|找|到)|咋[走去]|位于|坐落|导航|定位|\bwhere\b|address|locat|situated|get (there|to)
  questions: ['{}在哪里？', '{}在什么地方？', '{}怎么走？', 'Where is {}?', 'Where can I find {}?']
price:
  predicates: 门票.*|票价|.*价格|售价|费用|人均.*|.*price|cost|.*fee|admission|tickets?
  cues: 免费开?放?|票|入场|(?<!评)价|钱|费|贵|便宜|花[销多]|几[块元]|多少[块元]|how much|cost|price|\bfees?\b|ticket|admission|expensive|\bpay\b|\bfree\b
  questions: ['{}多少钱？', '{}贵不贵？', '{}收费吗？', 'How much does {} cost?', 'Is {} expensive?']
phone:
  predicates: .*电话|联系方式|(tele)?phone( number)?|tel|contact
  cues: 电话|号码|联系|热线|咨询|[拨打](哪个|什么|啥|多少)|phone|\bcall\b|contact
  questions: ['怎么联系{}？', '{}的号码是多少？', 'How can I call {}?']
hours:
  predicates: (开放|营业|开馆|开门)时间|(opening|business|open|visiting) (hours|times?)|hours
  cues: 几点|开放|营业|[开关闭][门馆园]|开着|开到|开不开|[上下]班|(时候|时间|时段)(能|可以|才能)?[开去进关]|\bopens?\b|\bclos(e|es|ing)\b|hours
  questions: ['{}几点开门？', '{}什么时候开放？', 'When is {} open?', 'What time does {} close?']
duration:
  predicates: .*(游玩|游览|参观)时[间长]|时长|片长|.*duration|run(ning )?time|(suggested )?visit( time| length)?
  cues: 多久(?!的?历史)|很久|多长时间|多少时间|几个?(小时|钟头)|[玩逛待]几天|半天|一天|时长|用时|耗时|[游参][玩览观]的?时间|how long|duration
  questions: ['{}要多久？', '{}需要多长时间？', 'How long does {} take?']
neighbours:
  predicates: (周边|附近).*|near(by)?.*|(is )?(near|close to|next to)
  cues: 周边|附近|周围|旁边|边上|临近|邻近|挨着|\bnear|close (to|by)|around|next to
  questions: ['{}附近有什么？', '{}周围还有什么？', 'What is near {}?']
description:
  predicates: 简介|介绍|描述|摘要|概述|定义|information|introduction|description|abstract|definition|summary|caption|comment
  cues: 介绍|简介|讲讲|说说|什么意思|讲的?是?什么|摘要|describe|\bmean\b|summar|defin|about\W*$
  questions: ['介绍一下{}。', 'Can you describe {}?']
website:
  predicates: 官网|网址|网站|主页|home ?page|web ?site|url
  cues: 官网|网址|网站|主页|网页|链接|web|home ?page|\bsite\b|\burl\b|\blink\b|online
  questions: ['{}的官网是什么？', 'What is the website of {}?', 'Where can I find {} online?']
date:
  predicates: (上映|发行|出版|发表|成立|建成|建造|创建|创立|创办)(时间|日期|年份)|年份|年代|year|date|(publish|publication|release|founding|completion) (date|year)|(year )?(built|founded|opened|completed|established|released|published)( in| on)?|inception
  cues: 哪一?年|什么时候|啥时候|何时|年份|\bwhen\b(?!.*born)|\byear\b|\b(date|day)\b|how old|long ago
  questions: ['{}是哪一年的？', '{}是什么时候的？', 'When is {} from?', 'What year is {} from?']
birth_date:
  predicates: 生日|出生日期|出生时间|birth ?(day|date)|date of birth|born( on)?
  cues: 生日|(时候|哪.?年|哪天)出?生|多大|几岁|birthday|when .*born|how old
  questions: ['{}是什么时候出生的？', 'When was {} born?']
birthplace:
  predicates: 出生地|籍贯|祖籍|家乡|birth ?place|place of birth|born in|hometown
  cues: 哪里?人|哪[里儿]?出生|出生在|老家|家乡|where .*(born|from)|hometown
  questions: ['{}是哪里人？', 'Where was {} born?']
maker:
  predicates: 作者|导演|设计[者师]|建筑师|创始人|演唱者?|歌手|author|writer|director|architect|designer|creator|founder|(is )?(written|directed|designed|built|created|founded) by
  cues: 谁[写导拍唱设建创]|是谁.{1,2}的|\bwho (wrote|made|directed|designed|built|created|founded)|author|writer
  questions: ['{}是谁做的？', 'Who made {}?']
cast:
  predicates: 主演|演员|cast|starring|actors?
  cues: 谁演|主演|演员|who (stars|starred|is in|acts)
  questions: ['{}是谁演的？', 'Who stars in {}?']
workplace:
  predicates: (工作|所在|任职)(单位|机构)|affiliation|employer|institution|works? (at|for)|(is )?last known in
  cues: 工作|任职|单位|机构|\bwork(s|ed|ing)?\b|affiliat|employ|institution|university|organi[sz]ation|\bbased\b
  questions: ['{}在哪里工作？', 'Where does {} work?']
height:
  predicates: 身高|高度|海拔|height.*|elevation|altitude
  cues: 多高|\b(tall|high)\b
  questions: ['{}有多高？', 'How tall is {}?']
length:
  predicates: 长度|全长|length.*
  cues: 多长(?!时间)|how long
  questions: ['{}有多长？', 'How long is {}?']
size:
  predicates: .*面积|area.*|size
  cues: 多大|占地|how (big|large)
  questions: ['{}有多大？', 'How big is {}?']
population:
  predicates: 人口.*|population
  cues: 多少人|how many people|inhabitants
  questions: ['{}有多少人？', 'How many people live in {}?']
rating:
  predicates: .*评分|rating|score
  cues: 几分|多少分|评分|\brat(ed|ing)\b
  questions: ['{}有几分？', 'How is {} rated?']
kind:
  predicates: 类型|类别|种类|type|kind|category|genre|class
  cues: 类型|哪一?[类种]|\b(kind|sort|type) of
  questions: ['{}属于哪一类？', 'What kind of thing is {}?']
latitude:
  predicates: 纬度|latt?itt?ude|lat
  cues: 纬|坐标|latitude|coordinates|equator|north or south|far (north|south)
  questions: ['{}的纬度是多少？', 'What is the latitude of {}?']
longitude:
  predicates: 经度|longitude|long?
  cues: 经纬?度|坐标|longitude|coordinates|meridian|east or west|far (east|west)
  questions: ['{}的经度是多少？', 'What is the longitude of {}?']
abbreviation:
  predicates: 简称|缩写|abbreviation|acronym|short name
  cues: 简称|缩写|abbreviat|acronym|initials|\bshort
  questions: ['{}的简称是什么？', 'What is {} called for short?']
code:
  predicates: .*代码|.*编码|.*code
  cues: 代码|编码|\b(code|id|identifier)\b
  questions: ['{}的代码是什么？', 'What is the code for {}?']
serial_number:
  predicates: 刊号|书号|issn|isbn
  cues: 刊号|书号|\bserial\b|identifi|\bid\b|registered
  questions: []
document_identifier:
  predicates: doi
  cues: identifi|\bid\b|\bcite\b
  questions: []
geohash:
  predicates: (has )?geohash
  cues: geo.?(hash|code)|(location|map|grid) (code|cell|hash)
  questions: []
official_name:
  predicates: 全称|全名|正式名称|(official|full) name
  cues: 全称|全名|\b(formal|official)(ly)? (name|called|known|title)|full name
  questions: []
resolution:
  predicates: 分辨率|dpi|resolution
  cues: 分辨率|清晰|resolution|per inch
  questions: ['{}的分辨率是多少？', 'What is the resolution of {}?']
latest_work:
  predicates: (last|latest) .*date
  cues: 最[后近]一|\b(last|latest|recent(ly)?)\b.*(publi|paper|article)
  questions: ['When did {} last publish?']
