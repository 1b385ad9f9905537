# How questions are put in English. Model-written. `language.Language` says what each list is for.
filler: >-
  a an the it its it's this that they their them he his him she her there you i me we my please
  what what's who where when which how is are was do does did can could would like to of and
  about know tell heard have more something anything ok okay so then now also too hi hello
  thanks place one much many for at in on
minor: >-
  s m re ll d whats whom whose were be been has had by with from as or than into any some all both other else those these
  give send show find look up need want get got say name list called pls idea just go your will should
  monday tuesday wednesday thursday friday saturday sunday weekday weekend holiday today tomorrow tonight christmas
  january february march april june july august september october november december summer winter
  adult kid child student senior roughly exactly usually currently exact current usual normal total overall less compare
  euro dollar pound number time
classes: >-
  thing item entity work title book novel story article paper song track tune album record music film movie picture game
  company firm organisation person man woman town village building sight drug product
pronouns: it its he his him she her they their them there
choosing: what which who whom whose how_many list name show any
asking: what whats where when who whom whose which why how tell_me give_me show_me look_up like_to_know want_to_know i_need
opening: is are does do did can could has was were list name describe compare
lead_ins: who_knows who_can_tell
light_verbs: call called go get need
wants:
  time: when what_year which_year what_date what_time
  number: how_many how_much how_long how_tall how_high how_big how_old how_far
  person: who whom
  place: where
counting: how_many number_of count
listing: and
joining: and or than versus vs
same: same share shared together co alongside fellow
other: also other else another
further: else other others another more
comparing: than or compare compared versus vs
both: both together common same share
related: related relation relationship connected connection linked between
greater: taller higher longer bigger larger greater heavier wider deeper faster dearer pricier expensive more
smaller: shorter lower smaller lighter narrower slower cheaper cheap fewer
earlier: earlier older first before sooner
later: later newer younger last after recent recently
inverting: less not t
again: what_about how_about and
why: why
beyond: >-
  most least best worst first last latest earliest oldest newest youngest biggest largest smallest tallest
  highest lowest longest shortest cheapest nearest closest not never t except without average sum top
bounds: before after since until over under above below than between
orders:
  noun:
    subject: [P of X, P for X, X s P]
    object: [whose P, X the P of, X a P of, X as P, X as the P, X as its P]
  verb: {subject: [does X P, did X P], object: [P X]}
  preposition: {subject: [X P], object: ["P {} X"]}
  passive: {subject: [X P by, P of X, X s P, who P X], object: [by X, did X P, does X P, has X P]}
onward_frames: [U of the P of, U of X s P, X s P s U, U the P of X]
part_frames:
  any: [the U P, X s U P, P of a U, P for a U, P of the U at X, is U at X, the U at X, is U in X, the U in X]
parts: parking cafe restaurant shop toilet locker hotel bus boat guide show lunch souvenir pool gate room school
modifiers: >-
  real precise rough main general typical basic whole latest correct average maximum yearly public original
  detailed known business postal contact
ages: age
not_nouns: >-
  near nearby opposite alongside inside within above below behind around with as like alive open available
  wrote written built made taught sang sung won led drew drawn sold bought spoke spoken began begun ran held
  grew grown flew flown paid died born ate met known
irregular:
  {wrote: write, written: write, built: build, made: make, taught: teach, sang: sing, sung: sing,
   won: win, led: lead, drew: draw, drawn: draw, sold: sell, bought: buy, spoke: speak, spoken: speak,
   began: begin, begun: begin, ran: run, held: hold, grew: grow, grown: grow, flew: fly, paid: pay,
   died: die, death: die, born: birth, children: child, people: person, wives: wife, ate: eat}
relations:
  address:
    names: address location located_in located_at
    also_named: place city country region headquarters
    asks: where street postal_address situated get_there get_to
  price:
    names: price cost fee admission ticket
    asks: how_much expensive cheap pay free entry entrance retail
  phone:
    names: phone telephone phone_number tel contact
    asks: ring i_call
  hours:
    names: opening_hours opening_times visiting_hours business_hours hours
    asks: open close when+open when+close
  duration:
    names: duration running_time runtime suggested_visit
    asks: how_long how_long+take
  neighbours:
    names: near nearby close_to next_to
    asks: around close_by
  description:
    names: description introduction abstract definition summary
    also_named: information caption comment
    asks: describe mean define summarise summarize
  website:
    names: website web_site homepage home_page url
    asks: web site link online web_page
  date:
    names: year date
    also_named: inception founded built opened completed established published released
    asks: when how_old older newer earlier later long_ago come_out came_out
  birth_date:
    names: birthday birth_date date_of_birth born born_on age
    asks: when+born how_old older younger
  birthplace:
    names: birthplace birth_place place_of_birth born_in hometown
    asks: where+born where+from
  country:
    names: nationality citizenship country
  author:
    names: author writer written_by
    asks: who_wrote write
  maker:
    names: architect designer creator founder manufacturer maker designed_by built_by created_by founded_by
    asks: who_made who_built design build make create
  workplace:
    names: affiliation employer institution works_at works_for
    asks: work employ university organisation organization based
  occupation:
    names: occupation profession job
    asks: for_a_living
  school:
    names: alma_mater educated_at education school
    asks: study graduate
  spouse:
    names: spouse wife husband married_to
    asks: marry
  height:
    names: height elevation altitude
    asks: tall high shorter
  weight:
    names: weight mass
    asks: heavy lighter weigh
  length:
    names: length
    asks: how_long longer shorter
  size:
    names: area size
    asks: how_big how_large big large smaller
  population:
    names: population
    asks: how_many_people inhabitants people_live
  head:
    names: ceo chief_executive boss leader
  material:
    names: material
    asks: made_of made_from
  rating:
    names: rating score
  kind:
    names: type kind category genre class
    asks: sort_of
  language:
    names: language
    asks: speak
  alias:
    names: alias nickname also_known_as
    asks: other_name known_as
  abbreviation:
    names: abbreviation acronym short_name
    asks: initials for_short
  full_name:
    names: full_name official_name
    asks: formal_name officially
  postcode:
    names: postcode postal_code zip_code zip
  identifier:
    names: code id identifier
  reason:
    names: reason cause
    asks: why
  latitude:
    names: latitude lat
    asks: coordinates
  longitude:
    names: longitude lon lng
    asks: coordinates
