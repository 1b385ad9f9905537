# Liu et al. (2020), by the generator that they point to. It is given every goal.
extends: norm_generation
model:
  network: mgcg_g
input:
  goals: full
training:
  epochs: 8
  batch_size: 16
