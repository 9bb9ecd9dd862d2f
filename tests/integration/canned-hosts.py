"""canned-hosts.py FILE...: serves each file on a loopback port of its own, whatever is asked, and prints the ports.

In place of a file, "silent" takes connections and never answers, and "endless" never ends its answer.
"""
import asyncio
import pathlib
import sys


def host(name):
    body = b"" if name in ("silent", "endless") else pathlib.Path(name).read_bytes()

    async def answer(reader, writer):
        try:
            await reader.readuntil(b"\r\n\r\n")
            if name == "silent":
                await reader.read()
            else:
                writer.write(b"HTTP/1.0 200 OK\r\n\r\n" + body)
            while name == "endless":
                writer.write(b" " * (1 << 20))
                await writer.drain()
        except (ConnectionError, asyncio.IncompleteReadError):
            pass
        writer.close()

    return answer


async def main():
    servers = [await asyncio.start_server(host(name), "127.0.0.1", 0) for name in sys.argv[1:]]
    print("\n".join(str(server.sockets[0].getsockname()[1]) for server in servers), flush=True)
    await asyncio.Event().wait()


asyncio.run(main())
