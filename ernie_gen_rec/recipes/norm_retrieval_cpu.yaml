# `norm_retrieval` at a size for twenty minutes on one core.
extends: norm_retrieval
model:
  layers: 2
  width: 96
  heads: 4
  attention_width: 48
  dropout: 0
  attention_dropout: 0
vocabulary:
  min_count: 5
input:
  history_tokens: 48
baseline:
  negatives: 3
training:
  epochs: null
  minutes: 20
  batch_size: 16
  optimizer: muon
  learning_rate: 2e-3
  warmup: 0.03
  evaluations: 4
