# Liu et al. (2020), by the matcher that they point to. It is given every goal.
extends: norm_retrieval
model:
  network: mgcg_r
input:
  goals: full
training:
  batch_size: 2
  learning_rate: 1e-5
