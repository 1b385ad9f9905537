"""What a user's turn does, given the bot's last line: a classifier learned from examples."""
