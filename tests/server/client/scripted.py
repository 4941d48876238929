"""A server on loopback that gives fixed answers, for those that a real one never gives."""

import asyncio
import contextlib


def whole(body, content_type="application/json"):
    head = f"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: {content_type}\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


def in_pieces(pieces, content_type):
    """An answer whose body the client is handed in exactly these pieces."""
    head = f"HTTP/1.1 200 OK\r\nContent-Type: {content_type}\r\nTransfer-Encoding: chunked\r\n\r\n"
    return head.encode() + b"".join(b"%x\r\n%s\r\n" % (len(each), each) for each in [*pieces, b""])


@contextlib.asynccontextmanager
async def answering(*answers):
    """Give one answer on each connection, in order. The requests must have no body."""
    upcoming = iter(answers)

    async def reply(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(next(upcoming))
        writer.close()

    async with await asyncio.start_server(reply, "127.0.0.1", 0) as server:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
