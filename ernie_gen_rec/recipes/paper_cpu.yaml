# Lin et al.'s layout, losses and search in a small model, trained from scratch on a CPU.
extends: paper
model:
  backbone: scratch
  layers: 2
  width: 128
  heads: 4
  dropout: 0
  attention_dropout: 0
  structure_embeddings: true  # from scratch, it would spend its minutes finding the last token
vocabulary:
  new_tokens: 6000
  min_count: 5
training:
  epochs: null
  minutes: 20
  optimizer: muon
  learning_rate: 4e-3
  weight_decay: 0.1
  warmup: 0.03
  evaluations: 2
