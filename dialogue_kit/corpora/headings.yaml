# What a table's header may call each column, in lower case.
question: [
  question, questions, query, prompt, instruction, input, user, human, customer, ask,
  问题, 问句, 提问, 标准问题, 标准问, 常见问题, 问题标题, 用户问题, 用户, 客户, 输入,
  問題, 問句, 提問, 標準問題, 常見問題, 用戶, 輸入,
]
history: [history, src, 历史, 上文, 歷史]
reply: [
  reply, answer, answers, response, completion, output, tgt, bot, assistant, agent,
  答案, 回答, 回复, 答复, 解答, 标准答案, 标准回答, 客服, 机器人, 输出,
  回覆, 回復, 答覆, 標準答案, 機器人, 輸出,
]
knowledge: [knowledge, persona, facts, 知识, 知識]
stay: [stay]
switch: [switch]
