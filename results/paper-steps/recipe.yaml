seed: 1
model:
  backbone: google-bert/bert-base-chinese
  layers: null
  width: null
  heads: null
  dropout: 0.1
  attention_dropout: 0.1
  pointer: none
  structure_embeddings: false
  recency: 0
vocabulary:
  new_tokens: 36
  min_count: 2
input:
  layout: turn
  goals: contest
  knowledge_order: shortest
  bucket_capacity: 360
  max_buckets: null
  fact_tokens: 360
  profile_tokens: 160
  history_tokens: 512
  reply_tokens: 80
  isolate_items: false
objective:
  word_weight: 0.5
  span_share: 1
  span_bigrams: 200000
  span_trigrams: 50000
  goal_type_weight: 1.0
  goal_topic_weight: 1.0
  user_weight: 0
  noise: 0.0
augmentation:
  swap_names: 0
  drop_facts: 0
  whole_dialogue_repeats: 1
training:
  epochs: 10.0
  minutes: null
  steps: 24
  external_epochs: 5.0
  external_share: 0.25
  external_dialogues: 400000
  batch_size: 2
  cpu_pass_tokens: 600
  length_pool: 50
  processes: 1
  optimizer: adamw
  learning_rate: 0.0001
  weight_decay: 0.01
  warmup: 0.1
  clip_norm: 1.0
  mixed_precision: true
  evaluations: 3
  save_seconds: 300
decoding:
  method: beam
  beams: 5
  length_penalty: 1.3
  samples: 16
  top_k: 20
  temperature: 1
  no_repeat_ngram: 0
  deduplicate: true
  vote: buckets
  prefer_grounded: false
  bucket_capacity: null
