"""Code as people and models write it. Each case is a list of cells, with what each must give.

A text in an expectation is a pattern that must match all of the field, unless it starts with `~`,
when it may match anywhere. `status` is `ok` and `variables` is `kept` unless a case says otherwise.
"""

import re

import pytest

from tests.sandbox.driver import programs, read, run, started

SMALL = {"memory": "256MiB", "disk": "64MiB", "pids": 64}


def gives(value):
    return {"value": re.escape(value)}


def prints(text):
    return {"stdout": re.escape(text)}


def fails(name, message=""):
    return {"status": "error", "name": name, "message": f"~{message}"}


def crashes(message):
    return {"status": "crashed", "variables": "rolled_back", "message": f"~{message}"}


SET_X, X_IS_KEPT = ("x = 1", {}), ("x", gives("1"))
TIMES_OUT = {"timeout": 0.3, "status": "timeout"}
IS_KILLED = TIMES_OUT | {"variables": "rolled_back"}

CASES = {
    "output below sys.stdout": [
        (
            'import os, ctypes\nprint("a"); os.system("echo b")\n'
            'ctypes.CDLL(None).printf(b"c\\n"); None',
            prints("a\nb\nc\n"),
        ),
        ("import sys; sys.stdout.buffer.write(b'raw');", prints("raw")),
        ("print('via file', file=open('/dev/stdout', 'w'), flush=True)", prints("via file\n")),
    ],
    "output that is not clean text": [
        (r'import os; _ = os.write(1, b"caf\xe9 \x00 ok")', prints("caf\ufffd \0 ok")),
        ('print("no newline", end="")', prints("no newline")),
        (r'print("\ud800")', prints("\\ud800\n")),
        (r'raise ValueError("\udfff")', fails("ValueError", "udfff")),
        (r'display("\ud800", float("nan"))', {"outputs": 2}),
    ],
    "stderr is not failure": [
        ('import warnings; warnings.warn("careful"); 7', gives("7") | {"stderr": "~careful"}),
    ],
    "logging": [
        ("import logging; logging.basicConfig(level='INFO'); logging.info('a')", {"stderr": "~:a"}),
        ("logging.info('b')", {"stderr": "INFO:root:b\n"}),
    ],
    "a progress bar": [
        (
            r"import sys" "\n" r"for n in range(3): sys.stderr.write(f'\r{n}')",
            {"stderr": "\r0\r1\r2"},
        ),
    ],
    "waiting for a person": [
        ('input("name? ")', fails("EOFError", "no input")),
        ("import getpass; getpass.getpass()", fails("EOFError", "no input")),
        ('import subprocess; subprocess.run(["cat"]).returncode', gives("0")),
        ("import sys; sys.stdin.read()", gives("''")),
        ("help(len)", {"stdout": "~number of items"}),
        ("help()", {}),
        ("import code; code.interact()", {}),
    ],
    "debuggers": [
        ("breakpoint()", fails("RuntimeError", "debugger cannot run")),
        ("import pdb; pdb.set_trace()", fails("RuntimeError", "Print the values")),
        ("pdb.run('1')", {}),
        SET_X,
        X_IS_KEPT,
    ],
    "leaving": [
        SET_X,
        ("import sys; sys.exit(3)", fails("SystemExit", "3")),
        ("exit()", {}),
        ("sys.stdin.read()", gives("''")),
        ("x = 2; import os; os._exit(0)", crashes("exited with code 0")),
        ("import os; os.execv('/bin/sleep', ['sleep', '500'])", crashes("")),
        ("import os; os.killpg(0, 15)", crashes("SIGTERM")),
        X_IS_KEPT,
    ],
    "a crash in C, time after time": [
        SET_X,
        *[("x = 2; import ctypes; ctypes.string_at(0)", crashes("SIGSEGV"))] * 3,
        ("print('said'); import os; os.abort()", crashes("SIGABRT") | prints("said\n")),
        X_IS_KEPT,
    ],
    "a seeded generator after a crash": [
        ("import os, random; random.seed(1)", {}),
        ("os.abort()", crashes("")),
        ("random.random() == random.Random(1).random()", gives("True")),
    ],
    "out of memory": [
        SET_X,
        (
            'print("before"); hog = [bytearray(b"x") * 10_000_000 for _ in range(1000)]',
            {"status": "out_of_memory", "variables": "rolled_back", "message": "~256 MiB"}
            | prints("before\n"),
        ),
        X_IS_KEPT,
    ],
    "a crash with too much data for a standby": [
        SET_X,
        ("big = bytearray(b'x') * 120_000_000", {}),
        ("import os; os.abort()", crashes("SIGABRT") | {"variables": "lost"}),
        ("x", fails("NameError")),
    ],
    "a crash with a standby that is stuck": [
        ("import os, time; os.register_at_fork(after_in_child=lambda: time.sleep(500))", {}),
        ("os.abort()", crashes("SIGABRT") | {"variables": "lost"}),
        ("1", gives("1")),
    ],
    "timeouts": [
        SET_X,
        ("x = 2\nwhile True: pass", TIMES_OUT),
        ("x = 3; import signal; signal.signal(2, signal.SIG_IGN)\nwhile True: pass", IS_KILLED),
        ("x = 4; sum(range(10**12))", IS_KILLED),
        ("x = 5\nimport time\nwhile True:\n try: time.sleep(9)\n except: pass", IS_KILLED),
        ("x = 6; import os; os.kill(os.getpid(), 19)", IS_KILLED),
        ("x", gives("2")),
        ("import asyncio; await asyncio.sleep(500)", TIMES_OUT),
        ("await asyncio.sleep(0, 'next')", gives("'next'")),
        ("class Slow:\n def __repr__(self):\n  while True: pass\nSlow()", TIMES_OUT),
    ],
    "a child left running on purpose": [
        (
            "import subprocess, sys; p = subprocess.Popen("
            '[sys.executable, "-m", "http.server", "8000", "-b", "127.0.0.1"])',
            {},
        ),
        ("while True: pass", TIMES_OUT),
        ("p.poll() is None", gives("True")),
    ],
    "too many processes": [
        SET_X,
        (
            'import subprocess; kids = [subprocess.Popen(["sleep", "500"]) for _ in range(500)]',
            fails("BlockingIOError", "limit of 64 processes"),
        ),
        ("subprocess.run(['true']).returncode", gives("0")),
        X_IS_KEPT,
    ],
    "pools that size themselves by the host's cores": [
        ("import os; os.cpu_count(), os.environ['OPENBLAS_NUM_THREADS']", gives("(1, '1')")),
    ],
    "a full disk": [
        ('open("big", "wb").write(b"x" * 100_000_000)', fails("OSError", "64 MiB")),
        ('import os; os.remove("big"); open("small", "w").write("ok")', gives("2")),
    ],
    "functions defined in a cell are real": [
        ("def square(n): return n * n\nclass Point: pass", {}),
        (
            "import multiprocessing as mp\nwith mp.Pool(2) as p: r = p.map(square, [1, 2, 3])\nr",
            gives("[1, 4, 9]"),
        ),
        (
            "from concurrent.futures import ProcessPoolExecutor as Pool\n"
            "with Pool() as pool: r = pool.submit(square, 4).result()\nr",
            gives("16"),
        ),
        ("import inspect; inspect.getsource(square)", gives(r"'def square(n): return n * n\n'")),
        ("import pickle; type(pickle.loads(pickle.dumps(Point()))) is Point", gives("True")),
    ],
    "the source of a class": [
        (
            "from dataclasses import dataclass\nfrom inspect import getsource\n"
            "@dataclass\nclass P:\n    x: int\nFirst = P\ngetsource(P)",
            gives(r"'@dataclass\nclass P:\n    x: int\n'"),
        ),
        ("%pwd\nclass P: y = 2\nfrom pathlib import Path", {}),
        ("1 / 0\nclass P: z = 3\nclass Path: pass", {"status": "error"}),
        ("getsource(P)", gives(r"'class P: y = 2\n'")),
        ("getsource(First).endswith('x: int\\n')", gives("True")),
        ("getsource(Path).startswith('class Path(')", gives("True")),
    ],
    "a pool that would start fresh interpreters": [
        ("import multiprocessing as mp\ndef square(n): return n * n", {}),
        ("with mp.get_context('spawn').Pool(1) as p: r = p.map(square, [3])\nr", gives("[9]")),
        (
            "mp.set_start_method('spawn')\nwith mp.Pool(1) as p: r = p.map(square, [2])\nr",
            gives("[4]"),
        ),
    ],
    "a pool whose worker dies": [
        ("import multiprocessing as mp, os", {}),
        ("with mp.Pool(1) as p: p.map(os._exit, [1])", TIMES_OUT),
    ],
    "forking and waiting": [
        ("import os\nif os.fork() == 0: print('child')\nelse: os.wait()", prints("child\n")),
        ("os.wait()", fails("ChildProcessError")),
        ("os.waitpid(-1, 0)", fails("ChildProcessError")),
    ],
    "threads": [
        ("import threading; go = threading.Event()\ndef late(): go.wait(); print('late')", {}),
        ("t = threading.Thread(target=late); t.start()", {}),
        ("go.set(); t.join()", prints("late\n")),
        ("t = threading.Thread(target=lambda: 1 / 0); t.start(); t.join()", {"stderr": "~Zero"}),
        ("t = threading.Thread(target=display, args=[1]); t.start(); t.join()", {"outputs": 1}),
        ("threading.Event().wait()", TIMES_OUT),
    ],
    "pools that were made before a crash": [
        ("from concurrent.futures import ThreadPoolExecutor; pool = ThreadPoolExecutor(1)", {}),
        ("pool.submit(int).result()", gives("0")),
        ("import asyncio; await asyncio.to_thread(int)", gives("0")),
        ("import multiprocessing as mp, concurrent.futures as cf; forked = mp.Pool(1)", {}),
        ("executor = cf.ProcessPoolExecutor(1); executor.submit(int).result()", gives("0")),
        ("import os; os.abort()", crashes("")),
        ("pool.submit(int).result(), await asyncio.to_thread(int)", gives("(0, 0)")),
        ("forked.map(abs, [1])", fails("ValueError", "Make a new pool")),
        ("executor.submit(int)", fails("BrokenProcessPool", "Make a new pool")),
    ],
    "asyncio": [
        ("import asyncio; await asyncio.sleep(0); 5", gives("5")),
        ("asyncio.get_event_loop().run_until_complete(asyncio.sleep(0, 7))", gives("7")),
        ("asyncio.run(asyncio.sleep(0, 6))", gives("6")),
        ("q = asyncio.Queue(); task = asyncio.create_task(q.get()); await asyncio.sleep(0)", {}),
        ("q.put_nowait(8); await task", gives("8")),
        ("p = await asyncio.create_subprocess_exec('true'); await p.wait()", gives("0")),
        (
            "async def f(): 1 / 0\nawait f()",
            fails("ZeroDivisionError") | {"traceback": "(?!.*asyncio).*"},
        ),
    ],
    "scripts": [
        ("import argparse; vars(argparse.ArgumentParser().parse_args())", gives("{}")),
        ("if __name__ == '__main__': print('main')", prints("main\n")),
        (
            "import unittest\nclass T(unittest.TestCase):\n def test(self): pass\nunittest.main()",
            {"stderr": "~Ran 1 test"},
        ),
        ("from __future__ import annotations", {}),
        ("def f(a: Later): pass", {}),
    ],
    "alarms and handlers that a cell leaves behind": [
        ("import signal, os; x = 1; signal.signal(signal.SIGCHLD, signal.SIG_IGN);", {}),
        ("def ring(*_): raise TimeoutError\nsignal.signal(signal.SIGALRM, ring);", {}),
        ("signal.setitimer(0, 0.01); import time; time.sleep(9)", fails("TimeoutError")),
        ("import socket; socket.setdefaulttimeout(0.001)", {}),
        ("os.abort()", crashes("")),
        X_IS_KEPT,
    ],
    "notebook habits": [
        ("!echo hi", prints("hi\n")),
        ("name = 'it'\nfor n in range(2):\n    !echo {name} $n", prints("it 0\nit 1\n")),
        ("lines = !printf 'a\\nb'\nlines", gives("['a', 'b']")),
        ("%matplotlib inline", {}),
        ("%time 1 + 1", gives("2") | {"stdout": "~Wall time"}),
        ("%%time\ny = 3\ny", gives("3")),
        ("%timeit -n 2 -r 1 y + 1", {"stdout": "~per loop"}),
        ("%%writefile s.py\nz = 4", {}),
        ("%run s.py\nz", gives("4")),
        ("%%bash\necho $((2 + 3))", prints("5\n")),
        ("%%capture out\nprint('hid')", prints("")),
        ("out.stdout", gives(r"'hid\n'")),
        ("%env A=b c\n!echo $A", prints("b c\n")),
        ("%mkdir sub\n%cd sub\n%pwd", gives("'/workspace/sub'")),
        ("%reset -f\n%who", prints("\n")),
        ("len?", {"stdout": "~number of items"}),
        ("1 + 1;", {"value": None}),
        ("display({'a': 1})", {"outputs": 1}),
        ("from IPython.display import HTML, display; display(HTML('<b>'))", {"outputs": 1}),
        ("%load_ext cython", fails("UsageError", "%load_ext is not supported.*%time")),
        ("%%sql\nselect 1", fails("UsageError", "%%sql is not supported")),
        ("%pip install six", fails("UsageError", "operator")),
        ("(7\n% 4), '''\n!kept'''", gives(r"(3, '\n!kept')")),
    ],
    "code as models send it": [
        ("```python\n1 + 1\n```", gives("2")),
        ("\n```\n!echo fenced\n```\n", prints("fenced\n")),
        ("    y = 3\n    y", gives("3")),
        ("\ufeffy = 4\r\ny\r\n", gives("4")),
        ("", {"value": None}),
        ("# nothing", {"value": None}),
        ("def f(:\n  pass", fails("SyntaxError") | {"traceback": r"~line 1\n +def f\(:\n +\^"}),
        ("return 1", fails("SyntaxError")),
        ("1\0", fails("(Syntax|Value)Error")),
    ],
    "a module written a moment ago": [
        ("import mine", fails("ModuleNotFoundError")),
        ('open("mine.py", "w").write("v = 4")', {}),
        ("import mine; mine.v", gives("4")),
        ('for n in "json traceback ast random".split(): open(f"{n}.py", "w").write("exit(1)")', {}),
        ("%time 1 / 0", fails("ZeroDivisionError")),
    ],
    "code that damages the interpreter": [
        SET_X,
        ("import sys, os; sys.stdout.close(); os.chdir('/tmp'); sys.setrecursionlimit(50)", {}),
        ("print('still here')", prints("still here\n")),
        ("class Bad:\n  def __repr__(self): raise ValueError\nBad()", fails("ValueError")),
        ("class Worse(Exception):\n  def __str__(self): 1 / 0\nraise Worse", fails("Worse")),
        ("os.close(1); sys.stderr = None", {}),
        ("print('out'); print('err', file=sys.stderr)", prints("out\n") | {"stderr": "err\n"}),
        ("def deep(): deep()\ndeep()", fails("RecursionError")),
        ("os.closerange(3, 1000)", crashes("")),
        ("os.mkdir('gone'); os.chdir('gone'); os.rmdir('../gone')", {}),
        ("import decimal; os.environ.clear()", {}),
        X_IS_KEPT,
        ("globals().clear()", {}),
        ("!echo magic", prints("magic\n")),
    ],
}


def check(result, code, expected):
    fields = result.model_dump() | (result.error.model_dump() if result.error else {})
    fields["outputs"] = len(result.outputs)
    for name, wanted in ({"status": "ok", "variables": "kept"} | expected).items():
        if isinstance(wanted, str):
            match = re.search if wanted.startswith("~") else re.fullmatch
            assert match(wanted.removeprefix("~"), fields.get(name) or "", re.DOTALL), (
                code,
                result,
            )
        elif name != "timeout":
            assert fields[name] == wanted, f"{code}\n{result!r}"


@pytest.mark.parametrize("kind", CASES)
async def test_ordinary_code_works_or_fails_with_advice(backend, kind):
    async with started(backend, **SMALL) as sandbox:
        for code, expected in CASES[kind]:
            check(await run(sandbox, code, timeout=expected.get("timeout", 10)), code, expected)


async def test_endless_output_ends_at_the_timeout_and_leaves_the_workspace_writable(backend):
    async with started(backend, **SMALL) as sandbox:
        endless = await run(sandbox, 'while True: print("x" * 1000)', timeout=1)
        assert (endless.status, endless.truncated) == ("timeout", True)
        written = await run(sandbox, "open('f', 'wb').write(bytes(60_000_000))")
        assert written.value == "60000000"
        counted = await run(sandbox, "for i in range(2_000_000): print(i)")
        assert re.fullmatch(r"0\n1\n.*bytes cut.*\n1999999\n", counted.stdout, re.DOTALL)
        kept = await read(sandbox, re.search(r"are in (\S+)", counted.stdout)[1])
        assert kept.count(b"\n") == 2_000_000


@pytest.mark.parametrize("command", ["sleep 500 & sleep 500", "setsid -f sleep 500; sleep 500"])
async def test_a_cell_that_timed_out_leaves_no_child(sandbox, command):
    result = await run(sandbox, f"import os; os.system({command!r})", timeout=0.3)
    assert result.status == "timeout"
    assert [line for line in await programs(sandbox) if "sleep 500" in line] == []
