# Bai et al. (2021), by their released code. It is given every goal.
extends: norm_generation
model:
  network: gokc
  layers: 2
  dropout: 0.5
vocabulary:
  new_tokens: 15000
input:
  goals: full
training:
  epochs: 20
  learning_rate: 1e-4
decoding:
  beams: 3
