# Tracks a sensor's attitude as a quaternion, from its gyroscope and accelerometer, by Mahony's filter.
kernel mahony_filter(gyro: N * 3 * float64, accel: N * 3 * float64, gain: float64, dt: float64) -> N * 4 * float64:
    attitude = empty((N, 4))
    w, x, y, z = 1.0, 0.0, 0.0, 0.0
    for i in range(N):
        gx, gy, gz = gyro[i]
        ax, ay, az = accel[i]
        size = sqrt(ax * ax + ay * ay + az * az)
        if size > 0:
            vx, vy, vz = 2 * (x * z - w * y), 2 * (w * x + y * z), w * w - x * x - y * y + z * z
            gx += gain / size * (ay * vz - az * vy)
            gy += gain / size * (az * vx - ax * vz)
            gz += gain / size * (ax * vy - ay * vx)
        w, x, y, z = (
            w - dt / 2 * (x * gx + y * gy + z * gz),
            x + dt / 2 * (w * gx + y * gz - z * gy),
            y + dt / 2 * (w * gy - x * gz + z * gx),
            z + dt / 2 * (w * gz + x * gy - y * gx),
        )
        length = sqrt(w * w + x * x + y * y + z * z)
        w, x, y, z = w / length, x / length, y / length, z / length
        attitude[i] = [w, x, y, z]
    return attitude
