# The names, the scales and the numbers of samples and raters are the papers'. Neither paper says
# what each point means, and Deng et al. only name their criteria: the wording here is ours.
# `levels` describes the points from 0 up.

lin2021:
  samples: 100
  raters: 5
  replies:
    informativeness:
      question: Does the reply make full use of the facts?
      levels: [It uses none, It uses one or uses them thinly, It uses all that the turn calls for]
    coherence: &coherence
      question: With the bot's words in it, does the conversation read fluently and hang together?
      levels: [It is garbled or does not follow, It follows with slips, It is fluent and follows]
    knowledge_accuracy:
      question: Did the reply choose the right facts, and state them correctly?
      levels:
        - A fact is wrong or invented, or a needed one is missing
        - The facts are partly right, or true but beside the point
        - The facts are right, or none is needed and none is misstated
    recommendation_success:
      question: Does the reply bring the conversation nearer to its target goal?
      levels: [It leads away, It neither helps nor harms, It moves towards the target or reaches it]
  dialogues:
    coherence: *coherence
    recommendation_success:
      question: How well did the bot complete its goals, the target recommendation above all?
      levels:
        - It never reached the target
        - It reached the target, but abruptly or with no reason given
        - It led to the target naturally and made a case for it

deng2023:
  samples: 500
  raters: 20
  replies:
    readability:
      question: Taken alone, is the reply well formed and easy to read?
      levels: [Unreadable, Hard to read, Small slips, No slips]
    relevance:
      question: Does the reply answer what was just said?
      levels: [Unrelated, On the topic but no answer, A partial answer, A direct answer]
    consistency:
      question: Does the reply agree with the facts, the profile and the earlier turns?
      levels: [It contradicts them throughout, A serious conflict, A small conflict, No conflict]
    informativeness:
      question: Does the reply say something specific and useful?
      levels: [Nothing, Generic words, Something specific, All that the turn calls for]
    naturalness:
      question: Could a person have said this here?
      levels: [Plainly not, Stilted, Mostly natural, Wholly natural]
