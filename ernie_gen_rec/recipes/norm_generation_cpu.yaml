# `norm_generation` at a size for twenty minutes on one core.
extends: norm_generation
model:
  width: 192
  embedding_width: 128
  dropout: 0.2
vocabulary:
  new_tokens: 6000
  min_count: 5
input:
  layout: packed          # a dialogue's turns share the encoding of its facts
  bucket_capacity: 300
  fact_tokens: 60
  history_tokens: 64
baseline:
  selection_stage: false
  divergence_weight: 10   # the prior has few steps in which to catch up
  temperature: 14         # √width; at 1, this rate soon has the posterior always choose one fact
training:
  epochs: null
  steps: null
  minutes: 20
  batch_size: 6
  learning_rate: 3e-3
  warmup: 0.02
  decay: linear
  evaluations: 4
