#!/usr/bin/env python3
"""A front-end for ral, in Python. It needs the msgpack package, and follows docs/protocol.md.

    python3 client.py ral bridge
    python3 client.py ssh HOST ral bridge
"""

import secrets
import subprocess
import sys
from collections import namedtuple

import msgpack

PROTOCOL_VERSION = 1
FRAGMENT_BYTES = 1 << 20

Variant = namedtuple("Variant", "tag payload")


class SessionLost(Exception):
    """The engine refused a frame, or has gone."""


def write_message(stream, message):
    body = msgpack.packb(message)
    if len(body) <= FRAGMENT_BYTES:
        write_frame(stream, body)
    else:
        for start in range(0, len(body), FRAGMENT_BYTES):
            end = start + FRAGMENT_BYTES
            fragment = {"type": "fragment", "bytes": body[start:end], "last": end >= len(body)}
            write_frame(stream, msgpack.packb(fragment))
    stream.flush()


def write_frame(stream, body):
    prefix, length = bytearray(), len(body)
    while length > 0x7F:
        prefix.append(length & 0x7F | 0x80)
        length >>= 7
    stream.write(prefix + bytes([length]) + body)


def read_messages(stream):
    """Yields each message, with its fragments joined, until the stream ends."""
    parts = []
    while (frame := read_frame(stream)) is not None:
        if frame["type"] != "fragment":
            yield frame
            continue
        parts.append(frame["bytes"])
        if frame["last"]:
            yield msgpack.unpackb(b"".join(parts))
            parts = []


def read_frame(stream):
    length = shift = 0
    while byte := stream.read(1):
        length |= (byte[0] & 0x7F) << shift
        shift += 7
        if byte[0] < 0x80:
            body = stream.read(length)
            return msgpack.unpackb(body) if len(body) == length else None
    return None


def to_wire(value):
    if isinstance(value, float):
        return {"float": value}
    if isinstance(value, Variant):
        return {"tag": value.tag, "payload": to_wire(value.payload)}
    if isinstance(value, (list, tuple)):
        return [to_wire(item) for item in value]
    if isinstance(value, dict):
        return {"keys": list(value), "values": [to_wire(item) for item in value.values()]}
    return value


def from_wire(wire):
    if isinstance(wire, list):
        return [from_wire(item) for item in wire]
    if not isinstance(wire, dict):
        return wire
    if "float" in wire:
        return wire["float"]
    if "tag" in wire:
        return Variant(wire["tag"], from_wire(wire["payload"]))
    return dict(zip(wire["keys"], from_wire(wire["values"])))


class Session:
    """A session behind a command that leads to `ral bridge`. It runs one turn at a time."""

    def __init__(self, command):
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        self.messages = read_messages(self.process.stdout)
        self.last_id = 0
        self.send(
            type="attach",
            version=PROTOCOL_VERSION,
            builtins=[],
            cwd=".",
            environment=[],
            inheritEnvironment=True,
            strays={"kind": "end", "mark": secrets.token_hex(8)},
            endpoint={"kind": "none"},
        )
        self.pid = self.receive()["pid"]

    def run(self, source, bindings=None, on_output=None, on_surface=None, timeout=None):
        """Runs a turn, and returns its report. `on_output` is given a stream's name and its next bytes."""
        self.last_id += 1
        self.send(
            type="dispatch",
            id=self.last_id,
            program={"kind": "source", "name": "<python>", "text": source},
            bindings=to_wire(bindings or {}),
            io="capture",
            stdin="empty",
            terminal="denied",
            result="data",
            **({} if timeout is None else {"turnLimitMs": timeout * 1000}),
        )
        while True:
            event = self.receive()
            if event["kind"] == "output":
                self.send(type="control", kind="credit", bytes=len(event["bytes"]))
                if on_output and event["id"] == self.last_id:
                    on_output(event["stream"], event["bytes"])
            elif event["kind"] == "surface":
                self.send(type="control", kind="credit", bytes=event["cost"])
                if on_surface and event["id"] == self.last_id:
                    on_surface(from_wire(event["value"]))
            elif event["kind"] == "report" and event["id"] == self.last_id:
                return {**event["report"], "value": from_wire(event["report"].get("value"))}

    def cancel(self):
        """Interrupts the turn that is running. Call it from one of that turn's callbacks."""
        self.send(type="control", kind="cancel", id=self.last_id, cause="interrupted")

    def send(self, **message):
        try:
            write_message(self.process.stdin, message)
        except BrokenPipeError:
            pass  # What is left to read says why.

    def receive(self):
        message = next(self.messages, {"type": "lost", "reason": "the stream ended"})
        if message["type"] in ("attached", "event"):
            return message
        raise SessionLost(message.get("reason", "the engine ended the session"))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.send(type="detach")
        self.process.communicate()


def main(command):
    with Session(command) as session:
        session.run("let total = { |sizes| fold { |sum size| $[$sum + $size] } 0 $sizes }")
        report = session.run("return [sum: !{total $sizes}, scale: $scale]", {"sizes": [1, 2, 3], "scale": 2.0})
        print("value:", report["value"])

        report = session.run("if 3 { echo never }")
        print("did not compile:", report["diagnostics"][0]["message"])

        session.run(
            "echo building; surface [done: 1]",
            on_output=lambda stream, data: print(f"{stream}: {data}"),
            on_surface=lambda value: print("surfaced:", value),
        )

        report = session.run("echo started; sleep 300", on_output=lambda *_: session.cancel())
        print("cancelled:", report["cause"], report["status"])

        report = session.run("sleep 300", timeout=0.1)
        print("deadline:", report["cause"], report["status"])

        print("still here:", session.run("total [20, 22]")["value"])


if __name__ == "__main__":
    try:
        main(sys.argv[1:] or ["ral", "bridge"])
    except (SessionLost, OSError) as error:
        sys.exit(f"client.py: {error}")
