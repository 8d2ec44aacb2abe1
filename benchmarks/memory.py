"""The memory of a running process, on Linux."""

import re
import subprocess
import time
from pathlib import Path

INTERVAL = 0.2  # seconds


def resident_megabytes(process: subprocess.Popen[bytes]) -> list[int]:
    """Sampled until it ends."""
    samples = []
    while process.poll() is None:
        if found := re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            samples.append(int(found[1]) // 1024)
        time.sleep(INTERVAL)
    return samples
