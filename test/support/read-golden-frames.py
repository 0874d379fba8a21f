"""Fails unless each golden frame's bytes have its meaning. Prints each as Python writes it, in hex, by name."""

import io
import json
import sys

from client import read_frame, write_message

SPELLINGS = {"$bin": bytes.fromhex, "$int": int, "$float": float}


def revive(fields):
    return next((read(fields[key]) for key, read in SPELLINGS.items() if key in fields), fields)


written = {}
with open(sys.argv[1], encoding="utf-8") as file:
    for golden in json.load(file, object_hook=revive):
        stream = io.BytesIO(bytes.fromhex(golden["bytes"]))
        frame = read_frame(stream)
        # Unlike ==, repr tells 3 from 3.0, and 0.0 from -0.0.
        if repr(frame) != repr(golden["meaning"]) or stream.read():
            sys.exit(f"{golden['name']} was read as {frame!r}")
        stream = io.BytesIO()
        write_message(stream, golden["meaning"])
        written[golden["name"]] = stream.getvalue().hex()
json.dump(written, sys.stdout)
