"""`wrapped-engine.py FAULT COMMAND…` is the engine behind COMMAND, with every frame written afresh, and one fault."""

import os
import subprocess
import sys
import threading

from client import read_messages, write_message

fault = sys.argv[1]
engine = subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def inward():
    for frame in read_messages(sys.stdin.buffer):
        if not (fault == "ignores-cancel" and frame.get("kind") == "cancel"):
            write_message(engine.stdin, frame)
    engine.stdin.close()


def outward(frame):
    if frame["type"] == "attached" and fault == "elsewhere":
        return [{**frame, "pid": 1}]
    if frame.get("kind") != "report":
        return [frame]
    late = {"type": "event", "kind": "output", "id": frame["id"], "stream": "stdout", "bytes": b"late"}
    return [frame, *{"reports-twice": [frame], "event-after-report": [late]}.get(fault, [])]


threading.Thread(target=inward, daemon=True).start()
sequence = 0
for received in read_messages(engine.stdout):
    for frame in outward(received):
        if frame["type"] == "event":
            frame = {**frame, "sequence": sequence}
            sequence += 1
        write_message(sys.stdout.buffer, frame)
# The other thread may hold standard input's lock, which an orderly exit would wait for.
os._exit(engine.wait())
