# `seq2seq` at a size for twenty minutes on one core. With its own depth, rate and
# optimiser, so short a run learns to ignore its source.
extends: seq2seq
model:
  layers: 1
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
  profile_tokens: 40
training:
  epochs: null
  steps: null
  minutes: 20
  batch_size: 4
  optimizer: muon
  learning_rate: 5e-3
  warmup: 0.02
  decay: linear
  evaluations: 4
decoding:
  length_penalty: 2       # with none, its replies are half as long as they should be
  no_repeat_ngram: 2      # or it gains that length by looping
