# The paper's other baseline: PLATO in which a token reads only those before it, as in GPT.
extends: plato
model:
  attention: unidirectional
