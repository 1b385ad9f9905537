# A few minutes on two cores, for `train --graph G` with no corpus: it answers, and does not chat.
extends: cpu
model:
  layers: 2
  width: 128
  dropout: 0
mixing:
  graph_dialogues: 6000
training:
  epochs: 1
  minutes: 10
  learning_rate: 8e-3
  weight_decay: 0.05
decoding:
  samples: 8
