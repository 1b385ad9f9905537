"""Writing and checking a submission to the LIC 2021 contest."""
