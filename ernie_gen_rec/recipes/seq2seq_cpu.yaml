# `seq2seq` at a size for twenty minutes on one core.
extends: seq2seq
model:
  width: 128
  dropout: 0.2
vocabulary:
  new_tokens: 6000
  min_count: 5
input:
  layout: packed          # a dialogue's turns share the encoding of its facts
  bucket_capacity: 300
  fact_tokens: 60
  history_tokens: 64
  profile_tokens: 40
training:
  epochs: null
  steps: null
  minutes: 20
  batch_size: 6
  learning_rate: 1e-2
  warmup: 0.02
  decay: linear
  evaluations: 4
