seed: 1
model:
  backbone: scratch
  layers: 3
  width: 256
  heads: 4
  dropout: 0.1
  attention_dropout: 0.0
  pointer: sentinel
  structure_embeddings: true
  recency: 1.0
  latent_values: 4
  attention: bidirectional
  hints: true
vocabulary:
  new_tokens: 6000
  min_count: 5
input:
  layout: packed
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
  selection_weight: 0
  prior_weight: 0.05
  divergence_weight: 0.02
  gumbel_temperature: 0.67
  hard_latent: true
  negatives: 0.25
  cue_judge_steps: 1000
mixing:
  balance: 0.7
  drop_facts: 0.8
  graph_dialogues: 4000
  corpus_dialogues: 4000
keywords:
  tagger_steps: 600
training:
  epochs: 10.0
  minutes: 52.0
  steps: null
  external_epochs: 5
  external_share: 0.25
  external_dialogues: 400000
  batch_size: 12
  cpu_pass_tokens: 2048
  length_pool: 50
  processes: auto
  optimizer: muon
  learning_rate: 0.005
  weight_decay: 0.2
  warmup: 0.03
  decay: linear
  clip_norm: 1.0
  mixed_precision: true
  evaluations: 4
  save_seconds: 300
decoding:
  method: sample
  beams: 5
  length_penalty: 0
  samples: 32
  top_k: 20
  temperature: 0.8
  no_repeat_ngram: 0
  deduplicate: true
  prefer_grounded: true
  rank: vote
