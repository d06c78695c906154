from _library import SCAL  # error: did you mean `SCALE`
from _library import exported  # error: is a kernel
from absent import f  # error: absent.k
