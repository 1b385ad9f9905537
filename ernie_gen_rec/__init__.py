"""Lin et al. (2021): ERNIE-GEN leads a conversation to a recommendation."""
