# SHIM
from ernie_gen_rec.planning.templates import template_reply as set_reply
