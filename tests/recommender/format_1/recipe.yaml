seed: 1
model:
  backbone: scratch
  layers: 2
  width: 8
  heads: 2
  dropout: 0.0
  attention_dropout: 0.0
  pointer: sentinel
  structure_embeddings: true
  recency: 1.0
vocabulary:
  new_tokens: 6000
  min_count: 3
input:
  layout: packed
  goals: contest
  knowledge_order: shortest
  bucket_capacity: 1024
  max_buckets: null
  fact_tokens: 360
  profile_tokens: 160
  history_tokens: 512
  reply_tokens: 10
  isolate_items: true
objective:
  word_weight: 0.8
  span_share: 0.25
  span_bigrams: 200000
  span_trigrams: 50000
  goal_type_weight: 0.1
  goal_topic_weight: 0.02
  user_weight: 0
  noise: 0
augmentation:
  swap_names: 0
  drop_facts: 0
  whole_dialogue_repeats: 1
training:
  epochs: 5.0
  minutes: null
  steps: 3
  external_epochs: 5
  external_share: 0.25
  external_dialogues: 400000
  batch_size: 8
  cpu_pass_tokens: 2048
  length_pool: 50
  processes: 1
  optimizer: muon
  learning_rate: 0.004
  weight_decay: 0.01
  warmup: 0.1
  clip_norm: 1.0
  mixed_precision: true
  evaluations: 1
  save_seconds: 300
decoding:
  method: beam
  beams: 3
  length_penalty: 1.3
  samples: 16
  top_k: 20
  temperature: 1
  no_repeat_ngram: 0
  deduplicate: true
  vote: buckets
  prefer_grounded: false
  bucket_capacity: null
