# The ablation script's recipe: a tiny model, and the same few minutes for every variant.
# Its buckets are the paper's, in training and in decoding, so that turning them off means something.
model:
  backbone: scratch
  layers: 2
  width: 96
  heads: 2
  dropout: 0              # it ends long before it could overfit
  attention_dropout: 0
  pointer: sentinel
  structure_embeddings: true
  recency: 1
vocabulary:
  new_tokens: 6000
  min_count: 5
input:
  layout: packed
  bucket_capacity: 360
  fact_tokens: 120
  profile_tokens: 60
  reply_tokens: 60
  isolate_items: true
objective:
  word_weight: 0.8
  span_share: 0.25
  goal_type_weight: 0.1
  goal_topic_weight: 0.02
training:
  epochs: null
  minutes: 1.5
  external_dialogues: 500 # of each file: the first stage has time for no more
  batch_size: 4
  optimizer: muon
  learning_rate: 5e-3
  warmup: 0.05
  evaluations: 1
decoding:
  method: beam
  beams: 1
