# Wu et al. (2019), by their released code. Lengths are in characters.
model:
  network: norm_retrieval
  backbone: scratch
  layers: 4
  width: 256
  heads: 8
vocabulary:
  new_tokens: 15000
  min_count: 1
input:
  bucket_capacity: 256
  history_tokens: 204
  reply_tokens: 50
training:
  epochs: 30
  batch_size: 13          # of ten pairs each
  learning_rate: 1e-4
  weight_decay: 0
  mixed_precision: false
decoding:
  deduplicate: false
