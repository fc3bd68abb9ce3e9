"""Holds 64 MiB, makes garbage and leaks about 1 MiB a second, profiled by ddtrace."""
import time

import ddtrace.profiling.auto

entries = []


def load_tables():
    return [bytes(32 * 2**20) for _ in range(2)]


def remember_entries():
    entries.append([str(n) * 20 for n in range(1000)])


def render():
    return len([str(n) * 9 for n in range(2000)])


tables = load_tables()
for _ in range(3000):
    remember_entries()
    render()
    time.sleep(0.1)
