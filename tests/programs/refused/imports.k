from _library import SCAL  # error: did you mean `SCALE`
from absent import f  # error: absent.k
