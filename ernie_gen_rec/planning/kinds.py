# SHIM
from ernie_gen_rec.planning.catalogue import ANSWER as ANSWER
from ernie_gen_rec.planning.catalogue import ASK_DATE as ASK_DATE
from ernie_gen_rec.planning.catalogue import ASK_NEWS as ASK_NEWS
from ernie_gen_rec.planning.catalogue import ASK_SONG as ASK_SONG
from ernie_gen_rec.planning.catalogue import ASK_TIME as ASK_TIME
from ernie_gen_rec.planning.catalogue import ASK_WEATHER as ASK_WEATHER
from ernie_gen_rec.planning.catalogue import GREETING as GREETING
from ernie_gen_rec.planning.catalogue import Kind as Kind
from ernie_gen_rec.planning.catalogue import PLAY as PLAY
from ernie_gen_rec.planning.catalogue import RECOMMENDS as RECOMMENDS
from ernie_gen_rec.planning.catalogue import REQUESTS as REQUESTS
from ernie_gen_rec.planning.catalogue import STAR_CHAT as STAR_CHAT
from ernie_gen_rec.planning.catalogue import TOPIC_KINDS as TOPIC_KINDS
from ernie_gen_rec.planning.catalogue import goal_for as goal_for
from ernie_gen_rec.planning.catalogue import kind_in as kind_in
from ernie_gen_rec.planning.catalogue import name_of as name_of
from ernie_gen_rec.planning.catalogue import target_of as target_of
