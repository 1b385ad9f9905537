seed: 1
model:
  backbone: scratch
  layers: 1
  width: 192
  heads: null
  dropout: 0.2
  attention_dropout: 0.1
  pointer: none
  structure_embeddings: false
  recency: 0
  network: gokc
  embedding_width: 128
  attention_width: 64
vocabulary:
  new_tokens: 6000
  min_count: 5
training:
  epochs: null
  minutes: 20.0
  steps: null
  external_epochs: 5.0
  external_share: 0.25
  external_dialogues: 400000
  batch_size: 6
  cpu_pass_tokens: 16384
  gpu_pass_tokens: 65536
  length_pool: 50
  processes: 1
  optimizer: adamw
  learning_rate: 0.003
  weight_decay: 0.0
  warmup: 0.02
  decay: linear
  clip_norm: 5.0
  mixed_precision: false
  evaluations: 4
  save_seconds: 300
input:
  layout: packed
  goals: full
  knowledge_order: shortest
  bucket_capacity: 300
  max_buckets: null
  fact_tokens: 60
  profile_tokens: 160
  history_tokens: 64
  reply_tokens: 60
  isolate_items: false
objective:
  word_weight: 0.5
  span_share: 1
  span_bigrams: 200000
  span_trigrams: 50000
  goal_type_weight: 1
  goal_topic_weight: 1
  user_weight: 0
  noise: 0
augmentation:
  swap_names: 0
  drop_facts: 0
  whole_dialogue_repeats: 1
planning:
  enabled: false
  patience: 8
  sentence_encoder: true
  steps: 240
  minutes: 5
  learning_rate: 0.005
  skipping: 0.5
baseline:
  selection_stage: false
  divergence_weight: 10.0
  candidates: 10
  negatives: 9
decoding:
  method: beam
  beams: 3
  length_penalty: 1.5
  samples: 16
  top_k: 20
  temperature: 1
  no_repeat_ngram: 0
  deduplicate: false
  prefer_grounded: false
  vote: buckets
  bucket_capacity: null
