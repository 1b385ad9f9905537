# Wu et al. (2019), by their released code, without its word2vec vectors. Lengths are in words.
extends: seq2seq
model:
  network: norm_generation
  layers: 1
  width: 800
  embedding_width: 300
vocabulary:
  new_tokens: 30000
input:
  reply_tokens: 60
baseline:
  selection_stage: true
training:
  external_epochs: 5      # of the selection stage
  epochs: 7
  steps: null
  batch_size: 32
  learning_rate: 5e-4
  decay: none
decoding:
  beams: 10
  length_penalty: 1.5     # near their mean log-probability
