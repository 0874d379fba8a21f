"""Evaluates each expression that it is sent a number of times, and answers with the time or the value."""

import csv, functools, glob, itertools, json, math, os, re, shlex, shutil, statistics
import subprocess, sys, tempfile, textwrap, time

globals().update(json.load(open("inputs.json")))
raw = text.encode()


def write(data, mode="w"):
    with open("out", mode) as file:
        file.write(data)


def write_csv(rows):
    with open("out", "w") as file:
        writer = csv.DictWriter(file, sorted(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def print_each(items):
    with open("out", "w") as file:
        for item in items:
            print(item, file=file)


def group_by(key, items):
    groups = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def recover():
    try:
        raise ValueError("no")
    except ValueError as error:
        return str(error)


dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode

for request in sys.stdin:
    expression, count, wanted = json.loads(request)
    exec(f"def loop():\n for _ in range({count}): value = {expression}\n return value")
    start = time.perf_counter()
    value = loop()
    elapsed = time.perf_counter() - start
    print(dumps(value) if wanted == "value" else elapsed * 1000, flush=True)
