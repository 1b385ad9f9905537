"""Which facts a question asks for: its words, their meaning, and one scorer over both."""
