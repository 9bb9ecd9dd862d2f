"""How long does /v1/status take while 300 connections each send 100 requests and read nothing?

bench/flood.py PORT PATH, for the daemon on loopback that bench/flood.sh starts.
"""

import socket
import sys
import time

CONNECTIONS = 300
REQUESTS = 100
PROBES = 10
PROBE_GAP_SECONDS = 0.2


def send(address: tuple[str, int], requests: str) -> socket.socket:
    connection = socket.create_connection(address, timeout=120)
    connection.sendall(requests.encode())
    return connection


def time_status(address: tuple[str, int]) -> float:
    start = time.monotonic()
    with send(address, "GET /v1/status HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n") as connection:
        answer = connection.makefile("rb").read()
    if not answer.startswith(b"HTTP/1.1 200"):
        sys.exit(f"/v1/status answered {answer[:200]!r}")
    return time.monotonic() - start


def main(port: str, path: str) -> None:
    address = ("127.0.0.1", int(port))
    flood = [send(address, f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n" * REQUESTS) for _ in range(CONNECTIONS)]
    seconds = []
    for _ in range(PROBES):
        seconds.append(time_status(address))
        time.sleep(PROBE_GAP_SECONDS)
    print(f"{path}: the first answer took {seconds[0]:.3f} s, the slowest of {PROBES} {max(seconds):.3f} s")
    for connection in flood:
        connection.close()


main(*sys.argv[1:])
