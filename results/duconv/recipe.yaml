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
  network: ernie_gen
  embedding_width: null
  attention_width: null
vocabulary:
  new_tokens: 6000
  min_count: 5
training:
  epochs: null
  minutes: 25.0
  steps: null
  external_epochs: 5
  external_share: 0.25
  external_dialogues: 400000
  batch_size: 8
  cpu_pass_tokens: 2048
  gpu_pass_tokens: 8192
  length_pool: 50
  processes: 2
  optimizer: muon
  learning_rate: 0.005
  weight_decay: 0.2
  warmup: 0.03
  decay: linear
  clip_norm: 1.0
  mixed_precision: true
  evaluations: 4
  save_seconds: 300
input:
  layout: packed
  goals: contest
  knowledge_order: relevance
  bucket_capacity: 1024
  max_buckets: 1
  fact_tokens: 200
  profile_tokens: 100
  history_tokens: 768
  reply_tokens: 120
  isolate_items: true
objective:
  word_weight: 0.9
  span_share: 0.15
  span_bigrams: 200000
  span_trigrams: 50000
  goal_type_weight: 0.1
  goal_topic_weight: 0.02
  user_weight: 0.3
  noise: 0
augmentation:
  swap_names: 0
  drop_facts: 0.7
  whole_dialogue_repeats: 2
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
  divergence_weight: 1
  temperature: 1
  candidates: 10
  negatives: 9
decoding:
  method: sample
  beams: 5
  length_penalty: 1.3
  samples: 64
  top_k: 20
  temperature: 0.8
  no_repeat_ngram: 0
  deduplicate: true
  prefer_grounded: true
  vote: all
  bucket_capacity: 4096
