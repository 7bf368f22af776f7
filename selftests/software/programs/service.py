# SPDX-License-Identifier: GPL-2.0
"""service.py lock|logging|stuck|idle"""
import concurrent.futures
import logging
import queue
import sys
import threading
import time

WORKERS = 5
MODE = sys.argv[1]
ledger = threading.Lock()
own = threading.local()
waited = 0.0


def hold():
    global waited
    waited += time.monotonic() - own.began
    time.sleep(1e6 if MODE == "stuck" else 0.01)


class SlowHandler(logging.Handler):
    def emit(self, record):
        hold()


def post():
    with ledger:
        hold()


def work(step):
    while True:
        own.began = time.monotonic()
        step()
        time.sleep(0.001)


def consume():
    while True:
        jobs.get()


def start(function, *args):
    thread = threading.Thread(target=function, args=args, daemon=True)
    thread.start()
    return thread


jobs = queue.Queue()
executor = concurrent.futures.ThreadPoolExecutor(4)
logging.getLogger().addHandler(SlowHandler())
start(start(threading.Event().wait).join)
for _ in range(WORKERS):
    start(consume)
    if MODE != "idle":
        start(work, post if MODE == "lock" else lambda: logging.error("job"))
while True:
    print(time.monotonic(), waited, flush=True)
    jobs.put(None)
    executor.submit(time.sleep, 0.01).result()
    time.sleep(0.09)
