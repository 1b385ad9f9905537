# OpenNMT's default sizes. Adam stands in for its SGD. Lengths are in words.
model:
  network: seq2seq
  backbone: scratch
  layers: 2
  width: 500
  dropout: 0.3
vocabulary:
  new_tokens: 50000
  min_count: 1
input:
  bucket_capacity: 1000
  history_tokens: 500
  reply_tokens: 100
training:
  epochs: null
  steps: 100000
  batch_size: 64
  cpu_pass_tokens: 16384
  gpu_pass_tokens: 65536
  learning_rate: 1e-3
  weight_decay: 0
  warmup: 0
  clip_norm: 5
  mixed_precision: false
decoding:
  beams: 5
  length_penalty: 0
  deduplicate: false
