# One model for the contest's three sub-tasks, in an hour on a CPU. A row's fields tell them apart.
extends: cpu
training:
  evaluations: 3          # there are three dev files
planning:
  minutes: 4
decoding:
  samples: 12             # the test sets are long
