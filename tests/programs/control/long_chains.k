# Chains this long are cut into pieces, and values cross from one to the next.

kernel returns(x: ... * int32) -> ... * int64:
    a = x
    if x == 0: return a
    a = a * 3 % 1009 + 0
    if x == 1: return a
    if x == 2: return a
    b = a // 2
    if x == 3: return a
    if x == 4: return a
    a = a * 3 % 1009 + 4
    if x == 5: return a
    if x == 6: return a
    if x == 7: return a
    if x == 8: return a
    a = a * 3 % 1009 + 8
    if x == 9: return a
    if x == 10: return a
    if x == 11: return a
    if x == 12: return a
    a = a * 3 % 1009 + 12
    if x == 13: return a
    if x == 14: return a
    if x == 15: return a
    if x == 16: return a
    a = a * 3 % 1009 + 16
    if x == 17: return a
    if x == 18: return a
    if x == 19: return a
    if x == 20: return a
    a = a * 3 % 1009 + 20
    if x == 21: return a
    if x == 22: return a
    if x == 23: return a
    if x == 24: return a
    a = a * 3 % 1009 + b
    if x == 25: return a
    if x == 26: return a
    if x == 27: return a
    if x == 28: return a
    a = a * 3 % 1009 + b
    if x == 29: return a
    if x == 30: return a
    if x == 31: return a
    if x == 32: return a
    a = a * 3 % 1009 + b
    if x == 33: return a
    if x == 34: return a
    if x == 35: return a
    return a + b

kernel elifs(x: ... * int32) -> ... * int64:
    z = 1
    if x < 0: y, z = x, x * 2
    elif x < 1: return x * 3
    elif x < 2: y = x * 4
    elif x < 3: y, z = x, x * 5
    elif x < 4: return x * 6
    elif x < 5: y = x * 7
    elif x < 6: y, z = x, x * 8
    elif x < 7: return x * 9
    elif x < 8: y = x * 10
    elif x < 9: y, z = x, x * 11
    elif x < 10: return x * 12
    elif x < 11: y = x * 13
    elif x < 12: y, z = x, x * 14
    elif x < 13: return x * 15
    elif x < 14: y = x * 16
    elif x < 15: y, z = x, x * 17
    elif x < 16: return x * 18
    elif x < 17: y = x * 19
    elif x < 18: y, z = x, x * 20
    elif x < 19: return x * 21
    elif x < 20: y = x * 22
    elif x < 21: y, z = x, x * 23
    elif x < 22: return x * 24
    elif x < 23: y = x * 25
    elif x < 24: y, z = x, x * 26
    elif x < 25: return x * 27
    elif x < 26: y = x * 28
    elif x < 27: y, z = x, x * 29
    elif x < 28: return x * 30
    elif x < 29: y = x * 31
    elif x < 30: y, z = x, x * 32
    elif x < 31: return x * 33
    elif x < 32: y = x * 34
    elif x < 33: y, z = x, x * 35
    elif x < 34: return x * 36
    elif x < 35: y = x * 37
    else: y = 1000 // x
    return y + z

kernel exits(x: ... * int32) -> ... * int64:
    s = x
    for i in range(x + 30):
        if s % 97 == 0: continue
        s = s * 5 % 1009 + i
        if s % 97 == 1: continue
        if s % 97 == 2: continue
        if s % 97 == 3: continue
        if s % 97 == 4: continue
        if s % 97 == 5: continue
        if s % 97 == 6: continue
        if s % 97 == 7: continue
        if s % 97 == 8: continue
        if s % 97 == 9: continue
        s = s * 5 % 1009 + i
        if s % 97 == 10: continue
        if s % 97 == 11: break
        if s % 97 == 12: continue
        if s % 97 == 13: continue
        if s % 97 == 14: continue
        if s % 97 == 15: continue
        if s % 97 == 16: continue
        if s % 97 == 17: continue
        if s % 97 == 18: continue
        s = s * 5 % 1009 + i
        if s % 97 == 19: continue
        if s % 97 == 20: continue
        if s % 97 == 21: continue
        if s % 97 == 22: continue
        if s % 97 == 23: break
        if s % 97 == 24: continue
        if s % 97 == 25: continue
        if s % 97 == 26: continue
        if s % 97 == 27: continue
        s = s * 5 % 1009 + i
        if s % 97 == 28: continue
        if s % 97 == 29: continue
        if s % 97 == 30: continue
        if s % 97 == 31: continue
        if s % 97 == 32: continue
        if s % 97 == 33: continue
        if s % 97 == 34: continue
        if s % 97 == 35: break
        s += 1
    return s

kernel arrays(x: N * int32, k: ... * int32) -> ... * N * int32:
    y = copy(x)
    if k == 0: return y
    y[0] += x[k % 3]
    if k == 1: return y
    if k == 2: return y
    if k == 3: return y
    if k == 4: return y
    if k == 5: return y
    if k == 6: return y
    if k == 7: return y
    if k == 8: return y
    y[2] += x[k % 3]
    if k == 9: return y
    if k == 10: return y
    if k == 11: return y
    if k == 12: return y
    if k == 13: return y
    if k == 14: return y
    if k == 15: return y
    if k == 16: return y
    y[1] += x[k % 3]
    if k == 17: return y
    if k == 18: return y
    if k == 19: return y
    return y[::-1]

# returns(int32[-1, 0, 1, 3, 14, 15, 16, 17, 22, 31, 32, 33, 35, 36, 50]) -> int64[1646, 0, 3, 9, 197, 278, 359, 327, 610, 147, 662, 541, 595, 178, 577]
# elifs(int32[-1, 0, 1, 3, 14, 15, 16, 17, 22, 31, 32, 33, 35, 36, 50]) -> int64[-3, 0, 5, 18, 252, 270, 305, 357, 551, 1055, 1152, 1188, 29, 28, 21]
# exits(int32[-1, 0, 1, 3, 14, 15, 16, 17, 22, 31, 32, 33, 35, 36, 50]) -> int64[485, 0, 806, 120, 679, 35, 298, 108, 582, 582, 411, 690, 604, 108, 291]
# arrays(int32[1, 20, 300], int32[0, 1, 15, 16, 17, 19, 20]) -> int32[[1, 20, 300], [21, 20, 300], [2, 20, 301], [21, 20, 320], [301, 320, 600], [21, 40, 320], [600, 320, 301]]
