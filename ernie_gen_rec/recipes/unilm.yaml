# UniLM: a source that reads itself, and a causal reply whose masked tokens are predicted.
# Lin et al. give no settings for it, so it has their backbone, source and optimiser.
extends: paper
model:
  network: unilm
input:
  knowledge_order: file
  max_buckets: 1
objective:
  word_weight: 1
  goal_type_weight: 0
  goal_topic_weight: 0
decoding:
  deduplicate: false
