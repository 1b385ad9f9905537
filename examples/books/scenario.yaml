# None of these books is in the dialogues that generate.py writes. All are invented.
goals:
  - greeting
  - book recommendation: Salt and Starlight
profile:
  name: Robin
knowledge:
  - [Salt and Starlight, author, Maeve Okafor]
  - [Salt and Starlight, genre, adventure]
  - [Salt and Starlight, summary, two sisters sail a leaking boat across the Atlantic]
  - [Salt and Starlight, rating, 4.6]
  - [Salt and Starlight, price, $14]
  - [The Clockmaker's Debt, author, Piers Lindqvist]
  - [The Clockmaker's Debt, genre, mystery]
  - [The Clockmaker's Debt, summary, an apprentice finds a confession hidden in a watch]
  - [The Clockmaker's Debt, rating, 4.3]
  - [The Clockmaker's Debt, price, $11]
