# The best that we can do in an hour on two cores, from scratch. docs/results-pk-chat.md has its scores.
model:
  backbone: scratch
  layers: 3
  width: 256
  heads: 4
  dropout: 0.1
  attention_dropout: 0
  pointer: sentinel
  latent_values: 1        # four score no better in equal minutes
  structure_embeddings: true
  hints: true             # word matches, for the pointer and the topic-switch head
  recency: 1
vocabulary:
  new_tokens: 6000
  min_count: 5            # rarer characters are left to the pointer
input:
  layout: packed          # a row for each dialogue
  history_turns: 12
  history_tokens: 400
  utterance_tokens: 128
  facts: 64
  knowledge_tokens: 1024
  fact_tokens: 280
  subject_tokens: 10
  reply_tokens: 280
objective:
  average: token
  bag_of_words_weight: 0.1
  switch_weight: 0.5
  prior_weight: 0.05      # with more latent values, so that samples go to those that fit
  divergence_weight: 0.02 # or the posterior settles on one value within a few steps
  hard_latent: true
  negatives: 0.25
  cue_judge_steps: 1000   # a second opinion on topic switches, which cannot learn names by heart
mixing:
  balance: 0.7            # a small corpus counts several times in an epoch
  drop_facts: 0.8
  corpus_dialogues: 4000  # questions and answers generated from the corpora's own triples
training:
  epochs: 10
  minutes: 52
  batch_size: 12
  processes: auto
  optimizer: muon
  learning_rate: 5e-3
  weight_decay: 0.2
  warmup: 0.03
  decay: linear
  clip_norm: 1
  evaluations: 4
decoding:
  method: sample
  samples: 32
  temperature: 0.8
  rank: vote              # mutual F1 among the samples
  deduplicate: true
  prefer_grounded: true   # pass over a reply that invents a title or number, or stutters
