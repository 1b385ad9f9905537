# SHIM
from ernie_gen_rec.chat import service_of as service_of
