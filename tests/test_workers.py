"""Local worker processes."""

import subprocess
import sys

import pytest

# The parent stands still while a worker hands over a large result, and wakes after that worker has been killed.
KILLED_WHILE_SENDING = """
import os, signal, subprocess
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from joblib import delayed
from mcsel.core.workers import started

def send_and_die():
    parent = os.getppid()
    subprocess.Popen(f"sleep 0.5; kill -KILL {os.getpid()}; sleep 0.2; kill -CONT {parent}", shell=True)
    os.kill(parent, signal.SIGSTOP)
    return bytes(5_000_000)

with suppress(BrokenProcessPool), started(2) as parallel:
    assert list(parallel([delayed(send_and_die)()])) == [bytes(5_000_000)]
print("ended")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX signals")
def test_a_worker_that_dies_while_handing_over_a_result_doesnt_hang_the_parent():
    done = subprocess.run([sys.executable, "-c", KILLED_WHILE_SENDING], capture_output=True, text=True, timeout=60)
    assert done.stdout == "ended\n", done.stderr
