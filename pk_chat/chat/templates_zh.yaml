# Sentence templates in Chinese, with the fields of `templates.Templates`. Model-written.
pronoun: "它"
named:
  - "{name}的{predicate}是什么？"
  - "{name}的{predicate}是多少？"
  - "{name}的{predicate}"
  - "{name}{predicate}是啥"
  - "你知道{name}的{predicate}吗？"
  - "我想知道{name}的{predicate}。"
  - "能告诉我{name}的{predicate}吗？"
  - "帮我查一下{name}的{predicate}"
  - "说到{name}，它的{predicate}是什么？"
  - "{name}有{predicate}吗？"
follow_ups:
  - "{predicate}呢？"
  - "那{predicate}呢"
  - "它的{predicate}是什么？"
  - "{predicate}是多少？"
  - "你知道它的{predicate}吗？"
  - "再说说{predicate}。"
  - "那里的{predicate}是什么？"
same_again: ["那{name}呢？", "{name}呢", "换成{name}呢？"]
openings:
  - "你知道{name}吗？"
  - "给我讲讲{name}。"
  - "{name}是什么？"
  - "{name}"
  - "聊聊{name}吧"
lead_ins:
  - "请问"
  - "你好，"
  - "对了，"
  - "好的，"
  - "嗯，"
  - "谢谢，"
  - "再问一下，"
small_talk:
  - ["谢谢", "不客气。"]
  - ["好的，谢谢你！", "不客气。"]
  - ["多谢了", "不客气。"]
  - ["你好", "你好！"]
  - ["嗨，在吗？", "你好！"]
  - ["好的", "还想了解什么？"]
  - ["知道了。", "还想了解什么？"]
  - ["听起来不错", "还想了解什么？"]
  - ["再见", "再见！"]
questions:
  address: ["{}在哪里？", "{}在什么地方？", "{}怎么走？"]
  price: ["{}多少钱？", "{}贵不贵？", "{}收费吗？"]
  phone: ["怎么联系{}？", "{}的号码是多少？"]
  hours: ["{}几点开门？", "{}什么时候开放？"]
  duration: ["{}要多久？", "{}需要多长时间？"]
  neighbours: ["{}附近有什么？", "{}周围还有什么？"]
  description: ["介绍一下{}。"]
  website: ["{}的官网是什么？"]
  date: ["{}是哪一年的？", "{}是什么时候的？"]
  birth_date: ["{}是什么时候出生的？"]
  birthplace: ["{}是哪里人？"]
  designer: ["{}是谁做的？"]
  cast: ["{}是谁演的？"]
  workplace: ["{}在哪里工作？"]
  height: ["{}有多高？"]
  length: ["{}有多长？"]
  size: ["{}有多大？"]
  population: ["{}有多少人？"]
  rating: ["{}有几分？"]
  kind: ["{}属于哪一类？"]
  latitude: ["{}的纬度是多少？"]
  longitude: ["{}的经度是多少？"]
  abbreviation: ["{}的简称是什么？"]
goodbye: "再见！"
hello: "你好！"
welcome: "不客气。"
thanking: [谢]
help: [能问+什么, 可以问+什么, 能问+啥, 可以问+啥, 能问哪些, 可以问哪些, 你能做什么, 你会什么, 你会啥, 你能干, 你能回答, 你都知道些, 举个例子, 怎么问, 使用帮助]
help_words: [问题, 图谱, 东西, 内容, 事情]
examples: "比如可以问：{questions}"
both: "{}和{}"
no_fact_of: "图谱里没有{name}的这项信息。"
near: "你是想问{names}吗？"
beyond: "这个问题我答不了。我能查事实、找关联、数个数，但不能排名、筛选或解释原因。"
total: "图谱里共有{count}个。"
verdicts:
  greater: "{name}的{predicate}数值更大。"
  smaller: "{name}的{predicate}数值更小。"
  earlier: "{name}的时间更早。"
  later: "{name}的时间更晚。"
value: "这项"
labelled_question: "{name}{predicate}什么？"
no_more: "除了说过的，图谱里没有别的了。"
unrelated: "图谱里没有{names}之间的关系。"
nothing_shared: "图谱里{names}在这一项上没有共同之处。"
no_fact: "图谱里没有这项信息。"
no_entity: "图谱里没有“{name}”。"
no_topic: "我没有在图谱里找到你问的对象，请说出它的名字。"
invitation: "你好！想了解图谱里的什么？请说出它的名字。"
anything_else: "还想了解什么？"
known: "可以问它的{predicates}。"
and_more: "图谱里可能还有更多。"
comma: "、"
space: ""
