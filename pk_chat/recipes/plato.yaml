# The paper's baseline: PLATO (Bao et al. 2020). It has no pointer and no topic switch, and ranks
# the latent values' replies with a selection head.
extends: paper
model:
  pointer: none
objective:
  switch_weight: 0
  selection_weight: 1
decoding:
  rank: selection
