# For generate.py. Model-written. A title, an author or a summary takes a piece from each of its lists.
titles:
  - [The Amber, The Last, The Hollow, A Quiet, The Paper, Winter, The Iron, Midnight, The Seventh, A Borrowed,
     The Crooked, Northern, The Sunken, Copper, The Patient, A Distant]
  - [Orchard, Ferry, Letters, Harvest, Compass, Garden, Tide, Archive, Lantern, Bridge, Summer, Kingdom, Station]
author:
  - [Nora, Tomas, Ingrid, Felix, Amara, Jonas, Leila, Victor, Hana, Owen, Priya, Marco]
  - [Ashdown, Bellamy, Corrigan, Dunmore, Ekberg, Farrow, Galloway, Hartigan, Ivers, Jessop, Kestrel]
genre:
  - [mystery, science fiction, historical fiction, fantasy, romance, adventure, crime, comedy]
summary:
  - [a retired detective, a young pilot, an old baker, a shy teacher, a runaway prince, a village doctor, a lonely robot]
  - [searches for, inherits, tries to save, uncovers, loses, races to find]
  - [a stolen map, a haunted hotel, a family secret, an island school, a forgotten song, the last library on earth]
turns:
  greeting: ["Hello {name}, how are you today?", "Hi {name}! How is your week going?", "Good to see you, {name}. How are things?"]
  greeted: [Not bad. I have some free time., "Fine, thanks.", I just finished a book., "Hi! All good here.",
            "Could you recommend a book?", I need something to read.]
  offer: ["I recommend {title}, in which {summary}.", "You might like {title}, in which {summary}.",
          "How about {title}? In it, {summary}."]
  another: ["No problem. Then try {title}, in which {summary}.", "All right, how about {title}? In it, {summary}."]
  refuse: [I have already read that one., "No thanks, that is not for me.", "That sounds dull. Anything else?", I would rather not.]
  accept: ["Sounds good, I will read it.", "Great, I will get a copy.", "Yes, that is my kind of book.", I will give it a try.]
  ask author: ["Who wrote it?", "Who is the author?"]
  tell author: ["It was written by {author}.", "The author is {author}."]
  ask genre: ["What genre is it?", "What kind of book is it?"]
  tell genre: ["The genre is {genre}.", "It is {genre}."]
  ask summary: ["Can you give me the summary again?"]
  tell summary: ["In it, {summary}."]
  ask rating: ["What is its rating?", "How is it rated?"]
  tell rating: ["The rating is {rating}.", "Readers give it {rating}."]
  ask price: ["How much is it?", "What does it cost?"]
  tell price: ["It costs {price}.", "The price is {price}."]
  wish: [I hope you enjoy it., Let me know what you think of it., Happy reading!]
  leave: ["Thanks, I have to go now. Bye!", "Thank you, see you later.", Goodbye!]
  goodbye: [Goodbye!, "Bye, see you next time."]
