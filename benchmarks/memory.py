"""This module measures the memory use of a running process, on Linux."""

import re
import subprocess
import time
from pathlib import Path

INTERVAL_SECONDS = 0.2


def resident_megabytes(process: subprocess.Popen[bytes]) -> list[int]:
    """Sample the process's resident memory until it exits, and return the samples in megabytes."""
    samples = []
    while process.poll() is None:
        if found := re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            samples.append(int(found[1]) // 1024)
        time.sleep(INTERVAL_SECONDS)
    return samples
