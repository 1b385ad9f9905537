# A minute on two cores: enough for the synthetic corpus, and for nothing else.
extends: cpu
model:
  layers: 2
  width: 96
  dropout: 0
  latent_values: 2
objective:
  cue_judge_steps: 100
mixing:
  corpus_dialogues: 0
  graph_dialogues: 1000
keywords:
  tagger_steps: 100
training:
  epochs: null
  minutes: null
  steps: 300
  batch_size: 8
  learning_rate: 1e-2
  weight_decay: 0.01
decoding:
  samples: 8
