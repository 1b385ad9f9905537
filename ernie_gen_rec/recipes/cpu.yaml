# The best that we can do in an hour on two cores, from scratch. docs/results.md has its scores
# and the trials behind these choices.
model:
  backbone: scratch
  layers: 3
  width: 256
  heads: 4
  dropout: 0.1
  attention_dropout: 0
  pointer: sentinel
  structure_embeddings: true
  recency: 1
vocabulary:
  new_tokens: 6000
  min_count: 5            # rarer characters are left to the pointer
input:
  layout: packed          # a row for each dialogue
  knowledge_order: relevance
  bucket_capacity: 1024
  max_buckets: 1
  fact_tokens: 200
  profile_tokens: 100
  history_tokens: 768
  reply_tokens: 120
  isolate_items: true     # a fact reads only itself, which skips most of the attention
objective:
  word_weight: 0.9
  span_share: 0.15        # the span flow runs on this share of replies
  goal_type_weight: 0.1
  goal_topic_weight: 0.02
  user_weight: 0.3
augmentation:
  drop_facts: 0.7         # shorter rows, and different ones each epoch
  whole_dialogue_repeats: 2
training:
  epochs: 10
  minutes: 55
  batch_size: 8
  processes: auto
  optimizer: muon
  learning_rate: 5e-3
  weight_decay: 0.2
  warmup: 0.03
planning:
  enabled: true           # up to five more minutes, where the corpus labels its goals
decoding:
  method: sample
  samples: 32
  temperature: 0.8
  vote: all               # mutual F1 among the samples
  bucket_capacity: 4096
  prefer_grounded: true   # pass over a reply that invents a title or number, or stutters
