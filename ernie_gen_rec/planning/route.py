# SHIM
from ernie_gen_rec.planning.plan import accepted_offer as accepted
from ernie_gen_rec.planning.plan import alternatives as alternatives
from ernie_gen_rec.planning.plan import destination as destination
from ernie_gen_rec.planning.plan import route as route
