# The chat page's words in Chinese, with the names of en.yaml. Model-written.
scenarios: 场景
restart: 重新开始
confirm_restart: 要清除这段对话并重新开始吗？
conversation: 对话
message: 输入消息
send: 发送
cancel: 取消
close: 关闭
try: 试试
fact: 知识
facts: 用到的知识

overview: 图谱里有什么
size: "{entities} 个实体 · {facts} 条知识"
size_at_least: 超过 {entities} 个实体 · 超过 {facts} 条知识
askable: 比如，可以问这些方面

goals: 目标路径
graph: 相关图谱
more: 还有 {more} 条
background: 机器人已知的信息
situation: 情境
persona: 人设

find: 查找场景
find_by: 目标、话题或编号
found: 找到 {found} 个
found_more: 找到 {found} 个，这里是前 {shown} 个

earlier: 之前的对话用的是另一个模型或场景。它仍然保留着，服务器换回去后即可继续。
unsaved: 浏览器的存储已满或被禁用，刷新页面会丢失新的内容。
no_answer: 服务器没有响应。
error: 出错了：{cause}
error_404: 没有这个场景。
error_409: 服务器已换用另一个模型或场景，请刷新页面后再聊。
error_429: 服务器正忙，请稍后再试。
error_500: 服务器处理这个请求时出错，详情见它的日志。
