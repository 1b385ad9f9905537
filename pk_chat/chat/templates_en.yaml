# Sentence templates in English, with the fields of `templates.Templates`. Model-written.
pronoun: "it"
named:
  - "What is the {predicate} of {name}?"
  - "What's {name}'s {predicate}?"
  - "{name} {predicate}"
  - "Do you know the {predicate} of {name}?"
  - "Tell me the {predicate} of {name}."
  - "I would like to know the {predicate} for {name}."
  - "Can you give me the {predicate} of {name}?"
  - "Which {predicate} does {name} have?"
  - "Look up the {predicate} for {name}, please."
follow_ups:
  - "And its {predicate}?"
  - "What about the {predicate}?"
  - "What is its {predicate}?"
  - "{predicate}?"
  - "Do you know the {predicate}?"
  - "Tell me its {predicate} too."
same_again: ["And {name}?", "What about {name}?", "How about {name}?"]
openings: ["Do you know {name}?", "Tell me about {name}.", "What is {name}?", "{name}"]
lead_ins: ["Hi! ", "OK. ", "Thanks. ", "One more thing. ", "I see. "]
small_talk:
  - ["Thanks", "You're welcome."]
  - ["Thank you very much!", "You're welcome."]
  - ["Great, thanks.", "You're welcome."]
  - ["Hello", "Hello!"]
  - ["Hi there!", "Hello!"]
  - ["OK", "What else would you like to know?"]
  - ["I see.", "What else would you like to know?"]
  - ["That sounds good", "What else would you like to know?"]
  - ["Bye", "Goodbye!"]
courtesies: ["You're welcome.", "Goodbye!", "Hello!"]
no_fact: "The graph does not have that fact."
no_entity: "The graph has nothing on \"{name}\"."
no_topic: "I could not find what you are asking about in the graph. What is its name?"
invitation: "Hello! Name anything in the graph, and ask me about it."
anything_else: "What else would you like to know?"
known: "You can ask about: {predicates}."
and_more: "The graph may have more."
comma: ", "
space: " "
