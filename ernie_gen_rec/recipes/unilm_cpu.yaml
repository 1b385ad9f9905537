# UniLM at the size of `paper_cpu`.
extends: paper_cpu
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
  length_penalty: 0.5     # with more, so short a run loops
