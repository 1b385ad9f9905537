"""The engine that both papers run on. Read `sequence`, `transformer` and `model` first."""
