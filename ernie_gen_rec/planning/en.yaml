# The planner's English. Model-written. `language.Language` says what each entry is for, and zh.yaml
# what each cue is. `_` is a space.
space: " "
comma: ". "
stop: .
shortest_title: 6
# DuRecDial 2.0's.
types:
  Greetings: [greet]
  Q&A: [answer]
  Ask about weather: [answer]
  Ask about date: [answer]
  Ask about time: [answer]
  Music on demand: [order, music]
  Ask about news: [order, news]
  Chat about stars: [chat, star]
  Movie recommendation: [recommend, movie]
  Music recommendation: [recommend, music]
  Food recommendation: [recommend, food]
  POI recommendation: [recommend, poi]
  News recommendation: [recommend, news]
  Play music: [play, music]
  Say goodbye: [goodbye]
  Ask questions: [other]
  Weather notification: [other]
  Ask about user's name: [other]
  Ask about user's gender: [other]
  Ask about user's age: [other]
  Ask about user's hobbies: [other]
type_names:
  recommend: ["{} recommendation", "recommend a {}", "recommend {}"]
  chat: ["chat about {}", "talk about {}"]
kinds:
  star:
    words: star stars celebrity celebrities -star_sign
    subjects: birthday star_sign blood_type height weight birthplace achievement intro awards news
    is_title: false
  movie:
    words: movie movies film films
    subjects: director reputation
    credits: stars
  music:
    words: music song songs
    objects: perfect_for_listening_to
    credits: sings
  food:
    words: food dish dishes to_eat
    subjects: ingredients
    objects: specials perfect_for_having
    is_title: false
    leads_to: poi
  poi:
    words: poi restaurant restaurants eat_out
    subjects: address price_per_person specials
    is_title: false
  news:
    words: news gossip
news: news
predicates: type rating date price
relations:
  birthday: birthday
  star_sign: star_sign
  blood_type: blood_type
  height: height
  weight: weight
  zodiac_animal: chinese_zodiac
  birthplace: birthplace
  awards: awards achievement
  introduction: summary description plot synopsis intro
  director: director
  cast: stars
  rating: rating
  genre: genre type
  country: country
  reputation: reputation comments review
  singer: sings
  ingredients: ingredients
  address: address
  price: price_per_person price
  specialty: specials
  orders: order_volume
  author: author
reasons: achievement awards intro comments comment review summary description specials ingredients genre type rating

cues:
  liked: accepted likes liked favorite favourite
  rejected: reject rejects rejected dislikes disliked
  gender: gender sex
  comment: comment comments
  forecast: temperature
  today: chat
  vague: likes prefers time
  hinting: news likes
  weather: weather temperature raining
  other_day: tomorrow yesterday next_week weekend
  more: recommend recommendation recommendations suggest suggestion suggestions another else other others more
  this: this
  near: this that
  personal: your my
  what: what which
  joining: and or nor
  possessive: "'s"
  play_request: play put on it the song again please yes yeah ok sure now for me can could you i want to hear listen let's go ahead
  title: play recommend try read watch about like liked
  pointing: it this_one that_one this_song this_movie this_film this_place this_book that_song that_movie that_film that_place that_book
  offering: recommend suggest you_should_try you_could_try you_might_like how_about
  booking: booked reserved reserve reservation ordered book_it book_you book_a_table order_it
  playing: play playing
  parting: disturb take_care talk_soon see_you
  comforting: sorry don't_worry cheer_up relax rest
  cheering: great good wonderful glad congratulations nice
  birthday: birthday
  copula: is are was of
  damning: awful terrible boring rubbish garbage disappointing worst
  praising: good great classic moving touching love loved beautiful wonderful excellent best fun funny warm worth
  male: male man actor king he his him
  female: female woman actress queen she her
  male_address: sir mr gentleman boy
  female_address: madam ma'am ms mrs lady girl
  male_pronoun: he his him
  female_pronoun: she her

templates:
  greeting: Hello! How are you today?
  goodbye: All right, goodbye.
  offer: I recommend {name}
  chat: Let me tell you about {name}
  propose: Shall I play {name} for you?
  play: All right, playing {name}.
  announce: I have some news about {name}. Would you like to hear it?
  news: "Here is some news about {name}: {words}"
  fact: The {predicate} of {subject} is {object}
  reason: Its {predicate} is {object}
  forecast: "Today in {subject}: {object}"
  instead: All right, here is another. {words}
  change: All right, something else then. {words}
  besides: Here is one more. {words}
  unsure: I'm not sure about that. {words}
  unable: "I can't help with that. {words}"
  noted: Good to know. {words}
  aside: I see. {words}
  low: I'm sorry to hear that. {words}
  high: That's great! {words}
idle:
  no_fact: ["Sorry, I have no information on that.", "I couldn't find that either, I'm afraid."]
  no_offer: ["Sorry, I have nothing else to recommend.", I'm afraid that is all I have.]
  declined_all: [All right. I have nothing else to recommend for now., "Understood. I have nothing else, so let's just chat."]
  declined: ["All right, let's leave it.", Understood. Let's talk about something else.]
  unable: ["Sorry, I can't help with that.", I'm afraid I can't do that.]
  opinion: [I think it is worth a try.]
  unsure: [I'm not sure about that., "Sorry, I don't know that either."]
  greet: ["How have you been?"]
  low: [I'm sorry to hear that. Look after yourself.]
  high: [That's great to hear!]
  accepted: [I hope you enjoy it.]
  listening: [All right., Let me know if you need anything., I'm here if you want to talk.]
openings:
  Ask questions: Who is your favourite star?
  Ask about user's name: What is your name?
  Ask about user's gender: Are you a man or a woman?
  Ask about user's age: How old are you?
  Ask about user's hobbies: What are your hobbies?
statements:
  sings: "{subject} is sung by {object}"
  stars: "{subject} stars {object}"
  comments: "Someone said of it: {object}"
  comment: "Someone said of it: {object}"
  review: "One review says: {object}"
  summary: "In short: {object}"
  description: "In short: {object}"
  intro: "{subject}: {object}"
  date: Today is {object}
