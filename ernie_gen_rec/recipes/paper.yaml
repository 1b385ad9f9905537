# Lin et al. (2021), section 4.4. It wants a GPU. docs/paper-ernie-gen-rec.md gives our readings
# of what the paper leaves open.
model:
  backbone: PaddlePaddle/ernie-1.0-base-zh
  dropout: 0.1
  attention_dropout: 0.1
vocabulary:
  new_tokens: 36          # takes ERNIE 1.0's 17,964 tokens to the paper's 18,000
input:
  layout: turn            # a row for each bot turn and bucket
  goals: contest          # `full` for the paper's full-goal row
  knowledge_order: shortest
  bucket_capacity: 360    # C
objective:
  word_weight: 0.5        # λ; 1 turns the span flow off
  goal_type_weight: 1     # β1
  goal_topic_weight: 1    # β2
  noise: 0
training:
  external_epochs: 5      # on the files given with --external, if any
  external_dialogues: 400000
  epochs: 10
  batch_size: 8
  processes: 1            # `auto` shares each batch among the GPUs
  optimizer: adamw
  learning_rate: 1e-4
  weight_decay: 0.01
  warmup: 0.1
decoding:
  method: beam
  beams: 5
  length_penalty: 1.3
  deduplicate: true
  vote: buckets           # mutual F1 among each bucket's best reply
