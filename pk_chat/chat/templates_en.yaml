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
questions:
  address: ["Where is {}?", "Where can I find {}?"]
  price: ["How much does {} cost?", "Is {} expensive?"]
  phone: ["How can I call {}?"]
  hours: ["When is {} open?", "What time does {} close?"]
  duration: ["How long does {} take?"]
  neighbours: ["What is near {}?"]
  description: ["Can you describe {}?"]
  website: ["What is the website of {}?", "Where can I find {} online?"]
  date: ["When is {} from?", "What year is {} from?"]
  birth_date: ["When was {} born?"]
  birthplace: ["Where was {} born?"]
  maker: ["Who made {}?"]
  workplace: ["Where does {} work?"]
  height: ["How tall is {}?"]
  length: ["How long is {}?"]
  size: ["How big is {}?"]
  population: ["How many people live in {}?"]
  rating: ["How is {} rated?"]
  kind: ["What kind of thing is {}?"]
  latitude: ["What is the latitude of {}?"]
  longitude: ["What is the longitude of {}?"]
  abbreviation: ["What is {} called for short?"]
  identifier: ["What is the code for {}?"]
goodbye: "Goodbye!"
hello: "Hello!"
welcome: "You're welcome."
thanking: [thank, cheers]
help: [can i ask, should i ask, what can you do, can you answer, what do you know, an example, some examples, how does this work, help]
help_words: [question, questions, things, graph, here, chat]
examples: "You could ask: {questions}"
both: "{} and {}"
no_fact_of: "The graph does not have that for {name}."
near: "Did you mean {names}?"
beyond: "I cannot answer that. I can look facts up, follow links and count, but not rank, filter or explain."
total: "The graph has {count}."
verdicts:
  greater: "The {predicate} of {name} is the greater."
  smaller: "The {predicate} of {name} is the smaller."
  earlier: "The date of {name} is the earlier."
  later: "The date of {name} is the later."
value: "figure"
labelled_question: "{name}, {predicate}?"
no_more: "The graph has nothing beyond what has been said."
unrelated: "The graph has no link between {names}."
nothing_shared: "The graph has none that {names} share."
no_fact: "The graph does not have that fact."
no_entity: "The graph has nothing on \"{name}\"."
no_topic: "I could not find what you are asking about in the graph. What is its name?"
invitation: "Hello! Name anything in the graph, and ask me about it."
anything_else: "What else would you like to know?"
known: "You can ask about: {predicates}."
and_more: "The graph may have more."
comma: ", "
space: " "
