from import_cycle import A  # error: cycle

B = 1
