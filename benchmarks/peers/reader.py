"""Makes the same request on many connections at once, until a line comes on stdin.

Usage: reader.py URL TOKEN COUNT PATH again|never. With `again`, each connection reads its answer
and asks again. With `never`, it asks once and reads nothing.
"""

import http.client
import os
import sys
import threading
import traceback
from urllib.parse import urlsplit

url, token, count, path, mode = sys.argv[1:]
connections = [http.client.HTTPConnection(urlsplit(url).netloc) for _ in range(int(count))]


def ask(connection: http.client.HTTPConnection) -> None:
    connection.request("GET", path, headers={"Authorization": f"Bearer {token}"})


def read_again_and_again(connection: http.client.HTTPConnection) -> None:
    try:
        while True:
            answer, tail = connection.getresponse(), b""
            while chunk := answer.read(1 << 20):
                tail = chunk[-1:]
            assert (answer.status, tail) == (200, b"]")
            ask(connection)
    except Exception:
        traceback.print_exc()
        os._exit(1)


for each in connections:
    ask(each)
    if mode == "again":
        threading.Thread(target=read_again_and_again, args=[each], daemon=True).start()
print("begun", flush=True)
sys.stdin.readline()
os._exit(0)
