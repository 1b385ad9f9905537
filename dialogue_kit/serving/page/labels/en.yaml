# The chat page's words in English. Every language has the same names and {fields}.
scenarios: Scenarios
restart: Start again
confirm_restart: Erase this conversation and start again?
conversation: Conversation
message: Your message
send: Send
cancel: Cancel
close: Close
try: Try
fact: Fact
facts: Facts used

overview: What the graph holds
size: "Entities: {entities} · Facts: {facts}"
size_at_least: "Entities: over {entities} · Facts: over {facts}"
askable: You can ask about these, for example

goals: Goal path
graph: In the graph
more: and {more} more
background: What the bot is told
situation: Situation
persona: Persona

find: Find a scenario
find_by: Goal, topic or number
found: "{found} found"
found_more: "{found} found; these are the first {shown}"

earlier: >-
  An earlier conversation here was with another run or scenario. It is kept, and comes back when
  that one is served again.
unsaved: This browser's storage is full or turned off, so a reload would lose what is new here.
no_answer: The server is not answering.
# For any HTTP status that has no line of its own. The server gives the cause in English.
error: "Error: {cause}"
error_404: There is no such scenario.
error_409: The server now has another run or scenario. Reload the page to talk to it.
error_429: The server is busy. Try again in a moment.
error_500: The server failed on this request; its log says where.
