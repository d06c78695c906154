from _cycle import B

A = 1
