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
courtesies: ["不客气。", "再见！", "你好！"]
no_fact: "图谱里没有这项信息。"
no_entity: "图谱里没有“{name}”。"
no_topic: "我没有在图谱里找到你问的对象，请说出它的名字。"
invitation: "你好！想了解图谱里的什么？请说出它的名字。"
anything_else: "还想了解什么？"
known: "可以问它的{predicates}。"
and_more: "图谱里可能还有更多。"
comma: "、"
space: ""
