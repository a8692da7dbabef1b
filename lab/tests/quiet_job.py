"""A job that falls quiet after its second batch, beside threads that never do. Usage: HOW."""

import os
import subprocess
import sys
import threading
import time

from loaderlab import watch

HOW = sys.argv[1]


def monitor():
    while True:
        with open("/proc/meminfo") as file:
            print("free:", file.readline().strip(), flush=True)
        time.sleep(0.05)


def work_slowly():
    for _ in range(60):
        print("still at it", flush=True)
        time.sleep(0.05)


def in_thread():
    thread = threading.Thread(target=work_slowly)
    thread.start()
    thread.join()


def deadlock():
    threading.Event().wait()


def batches():
    if HOW == "never-starts":
        deadlock()
    yield from ([1], [2])
    if HOW == "worker":
        if not os.fork():
            deadlock()
        os.wait()
    yield [3]


threading.Thread(target=monitor, daemon=True).start()
logger = subprocess.Popen(["sh", "-c", "while sleep 0.2; do echo alive; done"])
for batch in watch(batches()):
    if batch == [2]:
        {"step": deadlock, "validates": work_slowly, "saves": in_thread}.get(HOW, int)()
logger.kill()
