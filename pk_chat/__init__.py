"""Deng et al. (2023): PLATO with a pointer chats over a knowledge graph."""

# Imported for its effect: it sets the variables that Paddle reads as it loads.
import dialogue_kit  # noqa: F401

PACKAGE = "pk_chat"
