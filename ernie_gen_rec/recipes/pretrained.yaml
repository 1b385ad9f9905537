# The `cpu` design, planner included, over a pretrained backbone. It wants a GPU.
extends: cpu
model:
  backbone: PaddlePaddle/ernie-1.0-base-zh    # or a BERT, such as google-bert/bert-base-chinese
  layers: null
  width: null
  heads: null
vocabulary:
  new_tokens: 500
training:
  epochs: 6
  minutes: null
  optimizer: adamw
  learning_rate: 1.2e-4
  weight_decay: 0.01
  warmup: 0.1
planning:
  learning_rate: 1e-3
decoding:
  samples: 16
