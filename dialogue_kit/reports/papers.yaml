# The papers' automatic scores, as printed: F1 in percent, the rest as fractions. Nothing here was
# measured by this project. A row is its name, its setup and a value for each column.
- paper: &lin Lin et al. 2021
  table: Table 2
  part: DuConv
  corpora: [duconv]
  protocols: &characters [lin2021, lic]
  data: &duconv DuConv, 17,858 train, 2,000 test
  columns: &lin_columns [f1, bleu1, bleu2, dist1, dist2, perplexity]
  setups: &lin_setups
    baseline: {backbone: its own, protocol: level unclear, budget: not stated}
    alone: {backbone: ERNIE 1.0, protocol: lin2021, budget: 10 epochs}
    external: {backbone: ERNIE 1.0, protocol: lin2021, budget: 5 external + 10 epochs}
    unclear: {backbone: ERNIE 1.0, protocol: lin2021, budget: 10 epochs; external not stated}
  rows:
    - [norm retrieval, baseline, 34.73, 0.291, 0.156, 0.118, 0.373, null]
    - [Seq2Seq, baseline, 39.94, 0.283, 0.186, 0.093, 0.222, 10.96]
    - [norm generation, baseline, 41.84, 0.347, 0.198, 0.057, 0.155, 24.30]
    - [UniLM, baseline, 41.10, 0.326, 0.213, 0.089, 0.241, 10.05]
    - [GPT-2, baseline, 41.05, 0.349, 0.223, 0.095, 0.250, 8.72]
    - [GOKC, baseline, 45.09, 0.410, 0.272, 0.105, 0.272, 9.92]
    - [Lin et al. (w/o ext), alone, 45.15, 0.443, 0.361, 0.097, 0.276, 7.81]
    - [Lin et al. (w/ ext), external, 45.72, 0.450, 0.369, 0.106, 0.285, 6.49]
  caveats:
    - &levels >-
      Table 2 probably mixes two levels of BLEU and DIST. The paper says characters, but its DuConv
      retrieval row repeats the official figures, which count words. Compare on F1.
    - &perplexity >-
      The paper does not say how its perplexity treats buckets, and perplexities over different
      tokens cannot be compared.
    - &splits >-
      By their sizes, the paper's test sets are the official dev sets, and its dev sets are cut
      from train. Which dialogues went to dev is not known.

- paper: *lin
  table: Table 5
  part: DuConv
  corpora: [duconv]
  protocols: *characters
  data: *duconv
  columns: *lin_columns
  setups: *lin_setups
  rows:
    - [Base, unclear, 43.47, 0.412, 0.294, 0.097, 0.265, 7.12]
    - [+ Deduplication, unclear, 43.60, 0.415, 0.298, 0.099, 0.269, 7.12]
    - [+ knowledge-preserving enc., unclear, 44.23, 0.422, 0.336, 0.104, 0.276, 6.98]
    - [+ Vocabulary expansion, unclear, 44.50, 0.435, 0.347, 0.105, 0.279, 6.65]
    - [+ All, external, 45.72, 0.450, 0.369, 0.106, 0.285, 6.49]
  caveats:
    - >-
      Table 5's "+ All" is Table 2's "w/ ext", so it has external data as well as the three
      changes. It is not a clean ablation.
    - &cumulative The paper does not say whether each row of Table 5 keeps the changes above it.

- paper: *lin
  table: Table 2
  part: DuRecDial
  corpora: [durecdial]
  protocols: *characters
  data: &durecdial DuRecDial, 6,018 train, 946 test
  columns: *lin_columns
  setups: *lin_setups
  rows:
    - [Seq2Seq, baseline, 26.08, 0.188, 0.102, 0.006, 0.013, 22.82]
    - [UniLM, baseline, 29.05, 0.226, 0.149, 0.030, 0.096, 18.65]
    - [MGCG_R, baseline, 33.93, 0.340, 0.232, 0.068, 0.187, null]
    - [MGCG_G, baseline, 36.81, 0.323, 0.219, 0.017, 0.052, 17.69]
    - [GPT-2, baseline, 47.01, 0.392, 0.295, 0.055, 0.165, 15.56]
    - [GOKC, baseline, 47.28, 0.413, 0.318, 0.025, 0.084, 11.38]
    - [Lin et al. (w/o ext), alone, 48.62, 0.475, 0.401, 0.060, 0.168, 4.42]
    - [Lin et al. (w/ ext), external, 48.73, 0.476, 0.403, 0.065, 0.171, 4.21]
    - [Lin et al. (multi-task), unclear, 48.80, 0.479, 0.408, 0.064, 0.166, 4.22]
    - [Lin et al. (full-goal), unclear, 48.86, 0.479, 0.410, 0.070, 0.185, 4.20]
  caveats:
    - *levels
    - *perplexity
    - *splits
    - GOKC and "full-goal" are given every goal of a dialogue, which the contest hides.

- paper: *lin
  table: Table 5
  part: DuRecDial
  corpora: [durecdial]
  protocols: *characters
  data: *durecdial
  columns: *lin_columns
  setups: *lin_setups
  rows:
    - [Base, unclear, 45.97, 0.447, 0.389, 0.053, 0.159, 4.55]
    - [+ Deduplication, unclear, 46.02, 0.449, 0.387, 0.057, 0.161, 4.55]
    - [+ knowledge-preserving enc., unclear, 47.65, 0.458, 0.397, 0.065, 0.164, 4.40]
    - [+ Vocabulary expansion, unclear, 48.27, 0.463, 0.405, 0.067, 0.179, 4.34]
    - [+ All, unclear, 48.86, 0.479, 0.410, 0.070, 0.185, 4.20]
  caveats:
    - >-
      Table 5's "+ All" is Table 2's "full-goal", so it has every goal as well as the three
      changes. It is not a clean ablation.
    - *cumulative

- paper: &deng Deng et al. 2023
  table: Table 1
  part: GA-Dialogue (part 1)
  corpora: [ga_dialogue]
  protocols: [plato]
  data: GA-Dialogue part 1, English
  columns: &deng_columns
    [bleu1, bleu2, dist1, dist2, plato_knowledge_recall, plato_knowledge_precision, plato_knowledge_f1]
  setups: &deng_setups
    plato: {backbone: "PLATO v1, 132M", protocol: plato, budget: not stated}
  rows:
    - [PLATO (Unidirect), plato, 0.054, 0.042, 0.099, 0.270, 0.002, 0.011, 0.003]
    - [PLATO, plato, 0.415, 0.354, 0.165, 0.361, 0.099, 0.218, 0.124]
    - [PK-Chat, plato, 0.636, 0.532, 0.139, 0.366, 0.100, 0.228, 0.128]
  caveats:
    - &english >-
      The table is on an English GA-Dialogue that was not released. The release is Chinese, and has
      neither splits nor part 2.
    - >-
      The log in the authors' repository shows the PLATO row to combine two runs. At equal epochs,
      it has the pointer gaining about 0.01 BLEU-1.
    - >-
      PLATO's BLEU-1 rises to 0.96 with epochs in that log, which suggests that test replies were
      trained on.
    - &blind >-
      In the authors' unidirectional model, the slot that z is read from sees nothing, so it is a
      weak baseline.
    - &smoothed >-
      PLATO's BLEU is a smoothed mean over sentences, and can exceed 1. Distinct depends on the
      size of the test set, and Knowledge on the stop words.

- paper: *deng
  table: Table 1
  part: GA-Dialogue (part 2)
  corpora: [duconv, durecdial]
  protocols: [plato]
  data: GA-Dialogue part 2, English
  columns: *deng_columns
  setups: *deng_setups
  rows:
    - [PLATO (Unidirect), plato, 0.106, 0.086, 0.050, 0.137, 0.002, 0.048, 0.003]
    - [PLATO, plato, 0.342, 0.268, 0.105, 0.322, 0.022, 0.246, 0.040]
    - [PK-Chat, plato, 0.496, 0.383, 0.065, 0.237, 0.044, 0.273, 0.074]
  caveats:
    - Part 2 is a translated sample of DuConv and DuRecDial together.
    - *english
    - *blind
    - *smoothed

- paper: *deng
  table: Table 1
  part: Persona-Chat
  corpora: [personachat]
  protocols: [plato]
  data: Persona-Chat
  columns: *deng_columns
  setups: *deng_setups
  rows:
    - [PLATO (Unidirect), plato, null, null, 0.003, 0.010, 0.018, 0.084, 0.028]
    - [PLATO, plato, 0.231, 0.178, 0.014, 0.053, 0.028, 0.138, 0.044]
    - [PK-Chat, plato, 0.257, 0.199, 0.015, 0.062, 0.026, 0.131, 0.042]
  caveats:
    - >-
      The PLATO row is far below what PLATO's own authors publish, which is BLEU 0.406/0.315 and
      Knowledge F1 0.211.
    - *blind
    - *smoothed

- paper: *deng
  table: Table 1
  part: DailyDialog
  corpora: [dailydialog]
  protocols: [plato]
  data: DailyDialog
  columns: *deng_columns
  setups: *deng_setups
  rows:
    - [PLATO (Unidirect), plato, 0.153, 0.117, 0.042, 0.153, null, null, null]
    - [PLATO, plato, 0.388, 0.304, 0.055, 0.303, null, null, null]
    - [PK-Chat, plato, 0.416, 0.329, 0.049, 0.282, null, null, null]
  caveats:
    - The unidirectional BLEU-1 is printed as "0153", which we read as 0.153.
    - >-
      In the authors' repository, the PLATO row is a run of 20 epochs, and PK-Chat's script trains
      for 40.
    - *blind
    - *smoothed
