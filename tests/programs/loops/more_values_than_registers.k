# Forty values, and a dozen masks, are all alive across a loop and a rare branch.
kernel f[T: float32 | int64 | uint8](x: ... * T, n: ... * uint8) -> ... * T:
    (
        v0,
        v1,
        v2,
        v3,
        v4,
        v5,
        v6,
        v7,
        v8,
        v9,
        v10,
        v11,
        v12,
        v13,
        v14,
        v15,
        v16,
        v17,
        v18,
        v19,
        v20,
        v21,
        v22,
        v23,
        v24,
        v25,
        v26,
        v27,
        v28,
        v29,
        v30,
        v31,
        v32,
        v33,
        v34,
        v35,
        v36,
        v37,
        v38,
        v39,
    ) = (
        x * 1,
        x * 2,
        x * 3,
        x * 4,
        x * 5,
        x * 6,
        x * 7,
        x * 8,
        x * 9,
        x * 10,
        x * 11,
        x * 12,
        x * 13,
        x * 14,
        x * 15,
        x * 16,
        x * 17,
        x * 18,
        x * 19,
        x * 20,
        x * 21,
        x * 22,
        x * 23,
        x * 24,
        x * 25,
        x * 26,
        x * 27,
        x * 28,
        x * 29,
        x * 30,
        x * 31,
        x * 32,
        x * 33,
        x * 34,
        x * 35,
        x * 36,
        x * 37,
        x * 38,
        x * 39,
        x * 40,
    )
    (
        m0,
        m1,
        m2,
        m3,
        m4,
        m5,
        m6,
        m7,
        m8,
        m9,
        m10,
        m11,
    ) = (
        n > 0,
        n > 20,
        n > 40,
        n > 60,
        n > 80,
        n > 100,
        n > 120,
        n > 140,
        n > 160,
        n > 180,
        n > 200,
        n > 220,
    )
    for _ in range(n % 5):
        (
            v0,
            v1,
            v2,
            v3,
            v4,
            v5,
            v6,
            v7,
            v8,
            v9,
            v10,
            v11,
            v12,
            v13,
            v14,
            v15,
            v16,
            v17,
            v18,
            v19,
            v20,
            v21,
            v22,
            v23,
            v24,
            v25,
            v26,
            v27,
            v28,
            v29,
            v30,
            v31,
            v32,
            v33,
            v34,
            v35,
            v36,
            v37,
            v38,
            v39,
        ) = (
            v1 + v0,
            v2 + v1,
            v3 + v2,
            v4 + v3,
            v5 + v4,
            v6 + v5,
            v7 + v6,
            v8 + v7,
            v9 + v8,
            v10 + v9,
            v11 + v10,
            v12 + v11,
            v13 + v12,
            v14 + v13,
            v15 + v14,
            v16 + v15,
            v17 + v16,
            v18 + v17,
            v19 + v18,
            v20 + v19,
            v21 + v20,
            v22 + v21,
            v23 + v22,
            v24 + v23,
            v25 + v24,
            v26 + v25,
            v27 + v26,
            v28 + v27,
            v29 + v28,
            v30 + v29,
            v31 + v30,
            v32 + v31,
            v33 + v32,
            v34 + v33,
            v35 + v34,
            v36 + v35,
            v37 + v36,
            v38 + v37,
            v39 + v38,
            v0 + v39,
        )
    if n == 7:
        v0 = v0 // (v1 + 3)
    return (
        where(m0, v0, x)
        + where(m1, v1, x)
        + where(m2, v2, x)
        + where(m3, v3, x)
        + where(m4, v4, x)
        + where(m5, v5, x)
        + where(m6, v6, x)
        + where(m7, v7, x)
        + where(m8, v8, x)
        + where(m9, v9, x)
        + where(m10, v10, x)
        + where(m11, v11, x)
        + where(m0, v12, x)
        + where(m1, v13, x)
        + where(m2, v14, x)
        + where(m3, v15, x)
        + where(m4, v16, x)
        + where(m5, v17, x)
        + where(m6, v18, x)
        + where(m7, v19, x)
        + where(m8, v20, x)
        + where(m9, v21, x)
        + where(m10, v22, x)
        + where(m11, v23, x)
        + where(m0, v24, x)
        + where(m1, v25, x)
        + where(m2, v26, x)
        + where(m3, v27, x)
        + where(m4, v28, x)
        + where(m5, v29, x)
        + where(m6, v30, x)
        + where(m7, v31, x)
        + where(m8, v32, x)
        + where(m9, v33, x)
        + where(m10, v34, x)
        + where(m11, v35, x)
        + where(m0, v36, x)
        + where(m1, v37, x)
        + where(m2, v38, x)
        + where(m3, v39, x)
    )


# f agrees: outer=299 seed=1
