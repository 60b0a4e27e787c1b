#!/usr/bin/env python3
"""Runs a command with CLREPLAY_SSH set so that any host is an sshd on loopback, which has keys of its own."""

import argparse
import os
import queue
import shlex
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path


def carry(source: socket.socket, sink: socket.socket, delay: float) -> None:
    """Passes bytes on after a delay, with any amount under way, as a long line does."""
    under_way: queue.Queue[tuple[float, bytes]] = queue.Queue()

    def deliver() -> None:
        try:
            while (item := under_way.get())[1]:
                time.sleep(max(0.0, item[0] - time.monotonic()))
                sink.sendall(item[1])
            sink.shutdown(socket.SHUT_WR)
        except OSError:
            pass  # The other side has gone first.

    threading.Thread(target=deliver, daemon=True).start()
    try:
        while data := source.recv(1 << 18):
            under_way.put((time.monotonic() + delay, data))
    except OSError:
        pass  # As good as an orderly end.
    under_way.put((0.0, b""))


def serve(listener: socket.socket, sshd: list[str], round_trip: float) -> None:
    """Starts an sshd for each connection, as inetd does, so that the system can choose the port."""
    while True:
        connection = listener.accept()[0]
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if round_trip:
            client = connection
            line, connection = socket.socketpair()
            for ends in ((client, line), (line, client)):
                threading.Thread(target=carry, args=(*ends, round_trip / 2), daemon=True).start()
        with connection:
            subprocess.Popen(sshd, stdin=connection.fileno(), stdout=connection.fileno())


def options(**values: object) -> list[str]:
    return [f"-o{name}={value}" for name, value in values.items()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--round-trip", type=float, default=0, metavar="MS", help="add this much delay")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # Where root's sshd confines itself. Its service would make this.
    with tempfile.TemporaryDirectory() as name, socket.create_server(("127.0.0.1", 0)) as listener:
        folder = Path(name)
        for key in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        (folder / "known").write_text("private " + (folder / "host.pub").read_text())
        sshd = ["/usr/sbin/sshd", "-i", "-f", os.devnull, "-E", str(folder / "log")]
        sshd += options(HostKey=folder / "host", AuthorizedKeysFile=folder / "user.pub", StrictModes="no",
                        AuthenticationMethods="publickey")
        threading.Thread(target=serve, args=(listener, sshd, arguments.round_trip / 1000), daemon=True).start()
        ssh = ["ssh", "-F", os.devnull]
        ssh += options(HostName="127.0.0.1", Port=listener.getsockname()[1], HostKeyAlias="private", BatchMode="yes",
                       UserKnownHostsFile=folder / "known", IdentityFile=folder / "user", IdentitiesOnly="yes")
        return subprocess.run(arguments.command, env={**os.environ, "CLREPLAY_SSH": shlex.join(ssh)}).returncode


if __name__ == "__main__":
    sys.exit(main())
