# A tiny model for the synthetic corpus: about a minute on two cores, with no download.
model:
  backbone: scratch
  layers: 2
  width: 128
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
  bucket_capacity: 1024
  isolate_items: true
objective:
  word_weight: 0.8
  span_share: 0.25
  goal_type_weight: 0.1
  goal_topic_weight: 0.02
training:
  epochs: 5
  batch_size: 8
  optimizer: muon
  learning_rate: 4e-3
  evaluations: 5
planning:
  enabled: true
  steps: 20
  sentence_encoder: false
decoding:
  method: beam
  beams: 3
