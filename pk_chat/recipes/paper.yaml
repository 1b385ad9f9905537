# Deng et al. 2023. It wants a GPU. The paper starts from PLATO v1, whose weights fit no PaddleNLP
# class: this is a Chinese PLATO. For English, set model.backbone=google-bert/bert-base-uncased.
model:
  backbone: PaddlePaddle/plato-mini
  pointer: gate           # Eq. 3
  latent_values: 20       # Eq. 2
vocabulary:
  new_tokens: 0
input:
  layout: turn
  facts: 16
  fact_tokens: 30
  knowledge_tokens: 230
  history_tokens: 230
  reply_tokens: 200       # the authors' 30 English tokens would cut a quarter of GA-Dialogue's
objective:                # Eq. 6 weighs its three losses equally
  bag_of_words_weight: 1
  switch_weight: 1
training:
  epochs: 40
  batch_size: 2
  processes: auto
  learning_rate: 1e-5
  weight_decay: 0
  warmup: 0
  decay: none
  clip_norm: 5
decoding:
  method: beam            # one search for each latent value
  beams: 5
  rank: likelihood
chat:
  mode: paper             # Fig. 1: judge, extract, fetch every edge, generate
