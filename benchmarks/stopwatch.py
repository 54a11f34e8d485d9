"""Runs a command, and prints its output and what it took as JSON.

It is a small process of its own because a child's peak memory starts at its parent's size.
"""

import json
import resource
import subprocess
import sys
import time


def main() -> None:
    started = time.perf_counter()
    done = subprocess.run(sys.argv[1:], capture_output=True, text=True, check=False)
    wall = time.perf_counter() - started
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    unit = 1 if sys.platform == "darwin" else 1024
    cost = {"wall": wall, "cpu": usage.ru_utime + usage.ru_stime, "memory": usage.ru_maxrss * unit}
    print(json.dumps({"status": done.returncode, "out": done.stdout, "err": done.stderr, **cost}))


if __name__ == "__main__":
    main()
