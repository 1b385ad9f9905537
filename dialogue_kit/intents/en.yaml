# Model-written turns in English, in the form of zh.yaml.
lines:
  offer: |
    I recommend 《》, it has great reviews.|How about 《》?|Would you like me to play 《》?|Shall I book a table for you?|You might enjoy Inception.|You should try the noodle place on King Street.|Want to hear some news about her?
    Have you seen 《》? It's a classic.|Why not watch Amelie tonight?|I think you'd love this novel.|Do you want me to order it?|There's a great sushi bar nearby, want to go?|Give Hey Jude a listen, it's lovely.|Can I play it for you now?
    May I suggest the seafood risotto?|Try Dune, it's a gripping read.|What about a trip to the lake this weekend?|Here's one for you: Blue in Green by Miles Davis.|Should I reserve two seats?|Interested in a comedy?|Check out her new album.|Fancy some pizza?|This course would suit you. Want to sign up?|The Matrix is a great pick for tonight.
    I'd suggest The Hobbit, it's a fun read.|Would you like to hear it?|Do you want to try the new Thai restaurant?|You could watch Up, it's heartwarming.|Shall I put on some jazz?|Want me to make a reservation?|You may like this song by Adele.|How about ramen for dinner?
  question: |
    How are you today?|How was your day?|Hi! How's it going?|How did the exam go?|What's your name?|How old are you?|What do you do for a living?|What kind of music do you like?|Who is your favourite actor?|What are you up to?|Have you had dinner?|Did you sleep well?|Where do you live?|Good evening, how are you feeling?|What happened?|Any plans for the weekend?
  closing: |
    Anything else?|Is there anything else I can help with?|What else would you like to know?|Do you need anything more?|Any other questions?|Done. Can I help with something else?|Will that be all?|Anything more I can do for you?
  statement: |
    It was directed by Ang Lee.|Its rating is 8.1.|She was born in 1982.|It's sunny, with a high of 25.|The address is 12 Mill Road.|You're welcome.|Playing it now.|Your table is booked.|I hope you enjoy it.|He has won three Oscars.|Sorry, I don't have that information.|Hello!|Nice to meet you.|The author is Jane Austen.|It costs about 20 dollars.|Sorry to hear that.|That's great!|It opens at nine.|He announced a new tour last week.
    It came out in 2010.|The film runs for two hours.|They close at ten.|He is from Ireland.|It's a story about two brothers.|Glad I could help.|That song is by Queen.|Congratulations!

turns:
  anywhere:
    refuse: |
      no thanks|no thank you|I refuse|not interested|I'll pass|hard pass|pass|skip|skip it|next|next one please|not for me|not my thing|not my cup of tea|not really my style|I'd rather not|I don't want to|I don't like it|I hate that song|I can't stand him|not a fan|don't play it|don't book it|stop playing that|turn it off|cancel that|please don't|don't bother|no need
      something else please|got anything else?|anything other than that?|can you suggest a different one?|try again|change it|give me another one instead|let's talk about something else|stop recommending that|I said no|anything but 《》|I don't like 《》|I don't do horror|I'm not into jazz|I'm allergic to shellfish|I'm sick of that one|sounds boring|that looks awful|that place is terrible
      no way|absolutely not|not a chance|hell no|over my dead body|you couldn't pay me to watch that|I'd rather watch paint dry|oh great, another one I hate|yeah, no|yeah right, as if|wow, what a terrible pick|spare me|ugh, not that|ew|nah I'm good|no thx|nah fam|dont wanna|not intrested|👎|thanks but no thanks|I appreciate it, but no|sounds nice but it's not for me|good film, but I don't feel like it|I'm not in the mood|doesn't appeal to me|count me out|I'll give it a miss|forget it|not keen|not feeling it
      I don't think so|I don't really want to watch that|that's not what I'm after|I'm not a big fan of hers|I never liked that band|I don't eat meat|I can't handle spicy food|romcoms aren't for me|that doesn't sound like fun|that sounds dreadful|honestly, no|sorry, not this one|no, don't|please stop|no, skip that one|pick something different|can we try another?|do you have any others?|what else have you got|something less scary please|nope, next|I'll skip this one|let's not|I'd prefer not to|I'm going to say no|I'll have to decline|thanks, but I'm not interested|kind of you, but no need|no, don't reserve anything|leave it|never mind that one|enough of that|not that one again|you must be joking|no chance|not in a million years|I'd sooner eat my hat|wow, thanks, I hate it|that's a no from me|big nope|zero interest|couldn't care less about him|it's overrated|I'm tired of it
    refuse_kind: |
      no more books please|I don't feel like reading anything|stop suggesting books|I'm off novels at the moment
      I don't want to watch a movie|no films today|I'm not into movies|stop recommending movies|I don't listen to music|no more songs|not in the mood for music|I don't care about the news|no gossip please|I don't want to eat out|no restaurants|I don't read books|I don't follow celebrities|I don't want any food
    accept: |
      I'll take it|I'll watch it tonight|I'll check it out|I'll give it a go|let's go with that|that's the one|adding it to my list|you've convinced me|sold|count me in|sign me up|I'm in|just what I wanted|right up my alley|can't wait to see it|thanks, I'll try it|never heard of it but I'll try it|I can't say no to that|don't mind if I do|no need to look further, that one|I wasn't keen, but fine, I'll go|great pick|that's exactly my kind of thing|I'll definitely read it
      I'll go with that one|okay, I'll watch it this weekend|I'll give it a listen|I'll have a look, thanks|I'll try that place tomorrow|that's just what I need|you had me at pizza|you know me so well|that's going on my watchlist|I'm definitely going|let's try it|I'm up for that|I'd like that|that one sounds perfect|good call, I'll get it|great suggestion, thank you|seen it, but I'd happily watch it again|can't argue with that, let's go|how could I refuse|it's a deal
    leave: |
      bye|goodbye|bye bye|see you|see ya|cya|later|catch you later|talk to you tomorrow|ttyl|gtg|gotta go|gotta run|I have to go now|I'm off|I'm heading out|good night|night night|I'm going to bed|time for me to sleep|I need to get back to work|my meeting is starting, bye|my bus is here, got to dash|let's stop here|that's all for today|I'm done chatting|let's call it a day|take care|have a good one|peace out|signing off|logging off now|quit|exit|thanks, bye|ok thanks, see you next time|nice talking to you|it's late, I should get going|I'll let you go|until next time|byee 👋|cheerio|no thanks, I must leave now, bye
      I've got to go|I'd better be going|I must be off|okay, I'm leaving now|speak soon|talk later|see you tomorrow|bye for now|goodnight, sleep well|off to bed|have to run, dinner's ready|my battery is dying, talk later|I have class now, bye|that's enough for tonight|we're done here, thanks|thanks for the chat|have a nice day|g2g|brb tomorrow|laters|I'm out|time to go|let's wrap up|end chat
      it's great, but I have to go|sorry, can't stay, talk soon
    question: |
      who directed it?|who's in it|who sings it|what's it about?|what's the rating|how long is it|when did it come out|is it scary?|is it on Netflix|what genre is that|where is it|what's the address|how much does it cost|is it expensive|how far is it|do they have vegan options?|when do they close|do I need a reservation|who wrote it|how many pages|how old is he|where was she born|how tall is he|is she married|what awards has he won|and the director?|what about the price
      what's the weather like today|will it rain tomorrow|what time is it|what's the date|tell me the address|I'd like to know her birthday|who are you|are you a bot|have you seen it?|why do you recommend it|what does that mean|what is the capital of Peru|who directed 《》|sounds good, where is it?|never heard of it, who's the singer?|wait, how much is it|it's not too long, is it?|whos the autor|thanks, and when was it built?|any idea what year that was
      what year is it from|who plays the lead|is it based on a true story|does it have subtitles|how many seasons are there|which album is it on|what language is it in|what's it rated on IMDb|are they open on Sundays|is there parking|how do I get there|what's their best dish|what's the phone number|how much for two people|is it suitable for kids?|can you tell me who wrote it|do you know where he's from|I wonder how long it runs|what else has she been in|when is his birthday|how hot is it outside|what day is it today|why is it famous|and the rating?|ok, who's the author?|hm, is it far from here|which one do you mean
    opinion: |
      is 《》 any good?|what do you think of 《》|is it worth watching|how is 《》?|is it good|is 《》 worth a visit
    request: |
      any others like it?|do you have more like that?|what else have you got for me?|give me one more|got another recommendation?|I could use a new book|need something to read
      recommend a movie|can you recommend a good book?|suggest something to watch|any good films lately?|I want to watch a comedy|I'm looking for a thriller|find me a restaurant|where should I eat tonight|I'm hungry, any ideas?|what should I read next|I need some new music|got any songs for running?|I'm in the mood for sushi, find a place|give me some news|tell me the latest gossip about him|tell me a joke|book a table for two at seven|get me two tickets|help me pick a gift|show me some hotels|more like that please|recomend me a game|set an alarm for six|turn it up|let's talk about Adele|tell me about 《》|I want to see 《》|could you find something for kids|hit me with a good podcast|surprise me
      can you suggest a film for tonight|recommend me some music|I'd like a book recommendation|any good restaurants nearby?|what's a good place for brunch|what should I watch|got anything funny to watch?|find me a cheap hotel|I want something to read on the plane|I feel like Italian food|I need a gift idea|suggest a few songs for a party|give me a good sci-fi novel|please book me a taxi|order me a pizza|remind me to call mum|read me the headlines|any news about Beyonce?|show me more by this director|help me plan a trip|tell me a story|looking for a new series
    play: |
      play 《》|play some jazz|play a song|put on some music|can you play Yesterday|I want to hear 《》|play something by Queen|put on Taylor Swift please|play it again|queue up something relaxing|let me hear her latest single|spin some lo-fi
      could you play Hello by Adele|play me something upbeat|start my workout playlist|put some Mozart on|I'd like to listen to the Beatles|play that song from Titanic
    greet: |
      hi|hello|hey|hey there|hiya|yo|good morning|good evening|morning!|howdy|anyone there?|hello again|hi, nice to meet you|long time no see|sup
    low: |
      I failed my exam|I'm exhausted|not great|pretty bad|terrible day|I feel awful|so stressed|I'm sad|feeling down|I got fired|we broke up|my dog died|I've got the flu|couldn't sleep at all|my boss yelled at me|could be better|I bombed the interview|lost my wallet|oh just perfect, my car broke down|I'm lonely|rough week|burnt out|not doing so well|hi, I'm having a bad day
    high: |
      I'm great|doing really well|fantastic day|I'm so happy|never better|couldn't be better|I passed my exam|I aced it|I got the job|just got promoted|we won the game|I'm getting married|it's my birthday|on holiday at last|feeling amazing|not bad at all|over the moon|got a raise today|hi, I'm in a great mood
    other: |
      thanks|thank you so much|cheers|no problem|no worries|lol|haha|hmm|oh|wow|really?|I see|interesting|I didn't know that|makes sense|good to know|you're smart|you're funny|sorry, typo|never knew he was that old|she's so talented|he's my favourite actor|I love her voice|I watched 《》 yesterday|my cat just woke up|it's raining here|I just got home|I'm at work|I had pasta for lunch|my sister is visiting|I don't like Mondays|I don't know|no idea|I can't remember|I'm not leaving yet|I'm back|I used to play the piano|time flies|my friend hates musicals
      thanks a lot|appreciate it|that's kind of you|you know a lot|haha that's funny|oh wow|no kidding|who knew|true|I agree|exactly|that explains it|huh, neat|never mind me|it's fine|he's a brilliant actor|she deserved that award|I grew up with that song|my mum loves him too|I saw them live once|it's so hot today|I'm on the train|just finished dinner|I went hiking last week|my kid starts school soon|I'm cooking right now|the traffic was slow|I don't cook much|I'm not working today|just kidding|one sec|my neighbour has a new puppy
      no wonder he's famous|I can't believe she's fifty|not only that, he also paints|nobody works harder than her|that's such a shame|I'm not from around here|it's not very cold today
  offer:
    refuse: |
      no|nope|nah|naw|not now|not today|not really|maybe later|maybe another time|some other day|I'm good|I'm fine, thanks|seen it|already seen it|I've read that one already|heard it a million times|been there, wasn't impressed|too expensive|too far|too long|way too scary for me|that's out of my budget|I'm on a diet|I just ate|I'm vegetarian|I don't have time|I'm in a meeting|the baby is asleep|meh|that again?|I heard it's bad|I prefer comedies|I'll find one myself|seriously? that?
      I've already watched that|I saw it last week|we ate there yesterday|I own it already|not tonight|not right now, I'm driving|I'm busy this week|perhaps next time|rain check?|I'll think about it, but probably not|I'm not hungry|I'm full|I can't afford that|bit pricey for me|that's miles away|three hours? no|horror gives me nightmares|too sad for me|too loud|a bit old, isn't it|the reviews are awful|my friend said it's dull|I'd rather have something lighter|I'm more of a rock person|I'm okay, thanks|no, it's fine|eh, not so much|hmm, no|I'll manage on my own
      hmm, I'd rather not|that's not really for me|I've got other plans|I'm trying to save money|I don't have my headphones|that's too much for me|ugh, him again|like I'd ever watch that|sure, if I wanted to fall asleep|anything but that|not my vibe|I'm over that song
    accept: |
      yes|yes please|yeah|yep|yup|sure|sure thing|ok|okay|k|alright|fine|of course|absolutely|definitely|go ahead|go for it|do it|please do|play it|book it|put it on|let's do it|let's hear it|tell me|go on then|why not|sure, why not|sounds good|sounds great|looks delicious|perfect|awesome|love it|I love that song|good idea|that works|works for me|I'd love to|I'm down|bet|hell yeah|yess|ok thanks|not bad, I'll try|I don't mind|no objections|I guess so|been meaning to see that|ooh nice|that would be lovely
      yes, go on|yeah, let's|yeah sure|yes, play it please|sure, book it|okay, do that|ok sounds fun|all right then|by all means|certainly|totally|for sure|you bet|yea|ya|yup, please|please|that'd be great|that sounds lovely|sounds like a plan|sounds interesting|looks good to me|nice, I like that|oh I love that one|great, thanks|cool, let's go|brilliant|hit it|fire away|I'm listening|yes, for two people|might as well|can't hurt|wouldn't say no|no reason not to|haven't seen it, sounds good|I've always wanted to go|worth a shot
      yeah okay, put it on|alright, let's give it a try|I'm game|that'll do|that's more like it|now you're talking|ooh yes|you read my mind|I could go for that|don't see why not
    other: |
      never heard of it|let me think|hold on|I haven't seen it|odd name
      I haven't heard that one|haven't been there yet|no, I've never seen it|doesn't ring a bell
  question:
    other: |
      fine|okay I guess|so-so|same as usual|not much|nothing|no|yes|not yet|nope|I'm Sam|twenty five|I'm a teacher|in London|I like rock|mostly comedies|Tom Hanks|just watching TV|no plans
    low: |
      bad|awful|not good|tired|don't ask
    high: |
      good|great|very well|awesome|pretty good, thanks
  closing:
    leave: |
      no|nope|that's all|that's it, thanks|nothing else|no, that's everything|I'm all set|all good, thanks|no more questions
    other: |
      yes|one more thing|let me see
  statement:
    other: |
      ok|okay|yes|yeah|sure|alright|got it|cool|nice|great|awesome|perfect|right|ok thanks|that's impressive|not bad|that's cheap|fair enough|noted|too bad
