model:
  backbone: scratch
  layers: 4
  width: 192
  heads: 4
  dropout: 0.1
  attention_dropout: 0
  pointer: sentinel
  structure_embeddings: true
  recency: 1
vocabulary:
  new_tokens: 6000
  min_count: 5
input:
  layout: packed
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
  goal_type_weight: 0.1
  goal_topic_weight: 0.02
  user_weight: 0.3
augmentation:
  drop_facts: 0.7
  whole_dialogue_repeats: 2
training:
  epochs: 20
  minutes: 55
  batch_size: 8
  processes: auto
  optimizer: muon
  learning_rate: 3e-3
  weight_decay: 0.1
  warmup: 0.05
decoding:
  method: sample
  samples: 16
  temperature: 0.8
  vote: all
  prefer_grounded: true
