"""One server for both models: a chat page, JSON routes and TCP. docs/serving.md is the manual."""
