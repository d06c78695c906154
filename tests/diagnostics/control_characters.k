kernel f(x: ... * int32) -> ... * int32:
	größe = x [2J+ 1
	return größe  1
