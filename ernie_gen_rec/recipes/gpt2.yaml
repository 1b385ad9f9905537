# GPT-2: every token reads only those before it.
# Lin et al. give no settings for it, so it has their backbone, source and optimiser.
extends: paper
model:
  network: gpt2
input:
  knowledge_order: file
  max_buckets: 1
objective:
  word_weight: 1
  goal_type_weight: 0
  goal_topic_weight: 0
decoding:
  deduplicate: false
