"""What the chat over a graph adds to the paper. docs/chat.md is the manual."""
