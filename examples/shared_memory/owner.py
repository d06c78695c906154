"""Put an array in shared memory, and let a C program run a kernel on it. docs/data.md has the commands."""

import os
import struct
import subprocess
import sys
from multiprocessing.shared_memory import SharedMemory


def main(worker: str) -> None:
    samples = [-1.5, 2.0, -3.25]
    # The rank, each extent, the dtype's name and the byte order.
    header = struct.pack("<II16sc", 1, len(samples), b"float64", b"L")
    elements = struct.Struct(f"<{len(samples)}d")
    segment = SharedMemory(f"kernelc-example-{os.getpid()}", create=True, size=len(header) + elements.size)
    try:
        memory = segment.buf
        assert memory is not None
        memory[:] = header + elements.pack(*samples)
        subprocess.run([worker, segment.name], check=True)
        print(*elements.unpack_from(memory, len(header)))
    finally:
        segment.close()
        segment.unlink()


if __name__ == "__main__":
    main(sys.argv[1])
