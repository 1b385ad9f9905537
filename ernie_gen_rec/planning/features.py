# SHIM
from ernie_gen_rec.planning.predictor import next_type_features as next_type_features
from ernie_gen_rec.planning.predictor import spoken_type_features as spoken_type_features
from ernie_gen_rec.planning.predictor import topic_features as topic_features
