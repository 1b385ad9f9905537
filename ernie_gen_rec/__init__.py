"""Lin et al. (2021): ERNIE-GEN leads a conversation to a recommendation."""

# Imported for its effect: it sets the variables that Paddle reads as it loads.
import dialogue_kit  # noqa: F401

PACKAGE = "ernie_gen_rec"
