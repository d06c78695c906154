# Half a round of alternating least squares: each user's factors, from those of the items that the user rated.
kernel als_factors(
    rated: ... * R * int32, ratings: ... * R * float32, items: I * F * float32, penalty: float32
) -> ... * F * float32:
    v = items[rated]
    return linalg.solve(v.T @ v + penalty * eye(F, dtype=float32), v.T @ ratings)
