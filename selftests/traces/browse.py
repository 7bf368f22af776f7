# SPDX-License-Identifier: GPL-2.0
"""Open-loop load on the local nginx. Prints each request's X-Id and its latency in seconds."""
import random
import re
import select
import socket
import time

REQUESTS = 1500
RATE = 150

random.seed(1)
pending = {}
due = time.time()
left = REQUESTS
while left or pending:
    wait = max(due - time.time(), 0) if left else None
    for peer in select.select(list(pending), [], [], wait)[0]:
        answer = peer.recv(1 << 16).decode("latin-1")
        print(re.search(r"X-Id: (\w+)", answer)[1], time.time() - pending.pop(peer))
        peer.close()
    if left and time.time() >= due:
        sent = time.time()
        peer = socket.create_connection(("127.0.0.1", 80))
        peer.sendall(b"GET / HTTP/1.0\r\nX-Request-Start: t=%.6f\r\n\r\n" % sent)
        pending[peer] = sent
        due += random.expovariate(RATE)
        left -= 1
