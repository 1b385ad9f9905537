# SHIM
from ernie_gen_rec.selfplay import Bot as Bot
from ernie_gen_rec.selfplay import FORMAT_VERSION as FORMAT_VERSION
from ernie_gen_rec.selfplay import Game as Game
from ernie_gen_rec.selfplay import selfplay as selfplay
