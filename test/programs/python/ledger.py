"""Usage: ledger.py leak|healthy REQUESTS PAUSE_SECONDS PROFILER_MODULE [WORKERS]

Each request parses an entry for a bounded cache and another for a session, so both allocate inside json. Only the
healthy twin closes its sessions. With workers, the first alone leaks.
"""
import functools
import importlib
import json
import os
import sys
import time

mode, requests, pause_seconds, profiler, *workers = sys.argv[1:]
importlib.import_module(profiler)
ENTRY = json.dumps({"notes": ["n" * 24_000] * 4})
sessions = {}


@functools.lru_cache(maxsize=120)
def rate_of(request):
    return json.loads(ENTRY)


def open_session(request):
    sessions[request] = json.loads(ENTRY)  # The leak.


def serve(leaks):
    for request in range(int(requests)):
        rate_of(request)
        open_session(request)
        if not leaks:
            sessions.pop(request - 20, None)
        time.sleep(float(pause_seconds))


if not workers:
    serve(mode == "leak")
    sys.exit()
for worker in range(int(workers[0])):
    if os.fork() == 0:
        serve(mode == "leak" and worker == 0)
        sys.exit()
for _ in range(int(workers[0])):
    os.wait()
