"""Generated one-file packs answer the same sliced as whole, or are refused."""

import random
import re

import pytest

from fumehood.packs.shipping.shipment import ship_tools
from fumehood_skills import ConfigError

PRELUDE = """\
import collections, contextlib, copy, dataclasses, functools, heapq, itertools, operator, random
from fumehood import ServerConfig, ToolRegistry
A = [1]
B = [2]
C = [3]
NESTED = {"k": [4]}
ROWS = ([5], [6])
GROUPS = collections.defaultdict(list)
N = 0
M = 0
numbers = itertools.count()
letters = iter(range(10**6))
rng = random.Random(7)
def same(value): return value
def first(): return A
def push(target, value=1):
    target.append(value)
    return value
def push_all(*targets, **named): return sum(push(each) for each in (*targets, *named.values()))
def bump():
    global N
    N += 1
    return N
def remember(value, seen=[]):
    seen.append(value)
    return len(seen)
def counter():
    count = 0
    def step():
        nonlocal count
        count += 1
        return count
    return step
tick = counter()
def drain(target):
    while True:
        yield push(target)
feed = drain(B)
@functools.cache
def cached(): return [len(C)]
@contextlib.contextmanager
def pushing(target):
    yield target
    push(target)
def noting(target):
    def decorate(function):
        push(target)
        return function
    return decorate
class Box:
    shared = [7]
    def __init__(self, rows): self.rows = rows
    def __init_subclass__(cls): push(cls.shared)
    def __call__(self): return push(self.rows)
    def __len__(self): return push(self.rows)
    def __iter__(self): return iter([self.rows])
    @property
    def grown(self): return push(self.rows)
    @classmethod
    def share(cls): return push(cls.shared)
    @staticmethod
    def fill(target): return push(target)
box = Box([8])
@dataclasses.dataclass
class Record:
    rows: list
    number: int = dataclasses.field(default_factory=lambda: next(numbers))
"""
READS = [
    *("A", "B", "C", "NESTED", "ROWS", "GROUPS", "N", "M", "next(numbers)", "next(letters)"),
    *("rng.random()", "random.random()", "first()", "remember(0)", "tick()", "cached()"),
    *("box.rows", "Box.shared", "alias", "next(feed)"),
]
# Each <list> or <int> is replaced by one of these expressions.
PLAIN = {
    "list": [
        *("A", "B", "C", "alias", "NESTED['k']", "ROWS[1]", "box.rows", "Box.shared", "first()"),
        *(
            "GROUPS['g']",
            "cached()",
            "[0]",
            "globals()['C']",
            "NESTED.get('k')",
            "vars(box)['rows']",
        ),
    ],
    "int": [
        *("1", "N", "bump()", "tick()", "next(numbers)", "next(letters)", "next(feed)", "box()"),
        *("random.randrange(9)", "rng.randrange(9)", "box.grown", "Box.share()", "len(box)"),
    ],
}
NESTED = {
    "list": [
        "same(<list>)",
        "same(value=<list>)",
        "list(<list>)",
        "<list>[:]",
        "copy.deepcopy(<list>)",
        "copy.copy([<list>])[0]",
        "[<list>, <list>][1]",
        "[*[<list>]][0]",
        "{**{'k': <list>}}['k']",
        "dict(k=<list>)['k']",
        "dict(zip('k', [<list>]))['k']",
        "list({'k': <list>}.items())[0][1]",
        "([<list>] + [])[0]",
        "(<list> or <list>)",
        "(<list> if <int> else <list>)",
        "next(iter([<list>]))",
        "next(each for each in [<list>])",
        "next(enumerate([<list>]))[1]",
        "next(itertools.chain([<list>]))",
        "next(map(same, [<list>]))",
        "max([<list>, <list>], key=len)",
        "sorted([<list>])[0]",
        "(lambda: <list>)()",
        "Box(<list>).rows",
        "next(iter(Box(<list>)))",
        "getattr(Box(<list>), 'ro' + 'ws')",
        "Record(<list>).rows",
        "operator.itemgetter(0)([<list>])",
        "collections.deque([<list>]).pop()",
    ],
    "int": [
        "len(<list>)",
        "sum(<list>)",
        "push(<list>, <int>)",
        "push_all(<list>, other=<list>)",
        "push(*[<list>])",
        "remember(<int>)",
        "(<list>.append(<int>) or 0)",
        "(<list>.extend([<int>]) or 0)",
        "(list.append(<list>, 9) or 0)",
        "(getattr(<list>, 'append')(9) or 0)",
        "(heapq.heappush(<list>, 0) or 0)",
        "(random.shuffle(<list>) or 0)",
        "len(list(map(<list>.append, [1, 2])))",
        "len([push(each) for each in [<list>]])",
        "sum(push(each) for each in [<list>])",
        "len(sorted([<list>], key=push))",
        "functools.partial(push, <list>)()",
        "functools.reduce(push, [1], <list>)",
        "next(drain(<list>))",
        "Box(<list>).grown",
        "Box.fill(<list>)",
        "len(f'{<int>}')",
        "(<int> + <int>)",
        "int(<int> < <int>)",
    ],
}
STATEMENTS = [
    "<int>",
    "unused = <int>",
    "unused: <int> = 0",
    "alias = <list>",
    "alias, _ = <list>, 0",
    "M = <int>",
    "M += <int>",
    "(M := <int>)",
    "[M := each for each in [len(A)]]",
    "alias += [<int>]",
    "<list>[:1] = [<int>]",
    "NESTED[str(<int>)] = <list>",
    "del <list>[1:]",
    "NESTED['k'] = <list>",
    "NESTED.update(k=<list>)",
    "box.rows = <list>",
    "setattr(box, 'rows', <list>)",
    "Box.shared = <list>",
    "globals()['M'] = <int>",
    "random.seed(<int>)",
    "feed = drain(<list>)",
    "feed = (push(each) for each in itertools.repeat(<list>))",
    "assert <int> >= 0",
    "print(<int>)",
    "if <int> > 1:\n    pass",
    "while <int> < 0:\n    pass",
    "for row in [<list>]:\n    row.append(1)",
    "for row in [<list>]:\n    if <int> > 2:\n        alias = row\n    push(alias)",
    "for row in letters:\n    break",
    "with pushing(<list>) as held:\n    pass",
    "try:\n    raise ValueError(<list>)\nexcept ValueError as error:\n    push(error.args[0])",
    "match [<list>]:\n    case [part]:\n        push(part)",
    "def unused_function(value=<int>): pass",
    "def helper(): return <int>\nunused = helper()",
    "def helper(): return <int>",
    "@noting(<list>)\ndef decorated(): pass",
    "class Plain:\n    value = <int>",
    "class Smaller(Box): pass",
]
NEEDS_FUMEHOOD = "config = ServerConfig(description=str(<int>))"


def expand(template, chance, depth=2):
    def choose(match):
        nested = depth and chance.random() < 0.6
        return expand(chance.choice((NESTED if nested else PLAIN)[match[1]]), chance, depth - 1)

    return re.sub(r"<(list|int)>", choose, template)


def generate(seed):
    chance = random.Random(seed)
    templates = chance.choices(STATEMENTS, k=chance.randint(1, 5))
    if chance.random() < 0.1:
        templates.append(NEEDS_FUMEHOOD)
    lines = [expand(each, chance) for each in ["alias = [9]", *templates]]
    reads = ", ".join(chance.sample(READS, chance.randint(1, 4)))
    return "\n".join([*lines, f"def answer(): return repr([{reads}])", ""])


def run(source, file):
    random.seed(0)
    namespace = {"__name__": "__main__"}
    exec(compile(source, file, "exec"), namespace)
    return namespace


@pytest.fixture(autouse=True)
def restored_random_state():
    state = random.getstate()
    yield
    random.setstate(state)


def is_valid(source):
    """Quotes may clash in a nested f-string."""
    try:
        compile(source, "pack.py", "exec")
    except SyntaxError:
        return False
    return True


@pytest.mark.parametrize("first_seed", range(0, 200, 50))
def test_a_generated_pack_answers_the_same_sliced_as_whole(first_seed, tmp_path):
    file, compared = tmp_path / "pack.py", 0
    for body in filter(is_valid, map(generate, range(first_seed, first_seed + 50))):
        file.write_text(f"{PRELUDE}{body}registry = ToolRegistry()\nregistry.add(answer)\n")
        whole = run(file.read_text(), str(file))
        expected = whole["answer"]()
        try:
            shipment = ship_tools(whole["registry"])
        except ConfigError:
            assert "ServerConfig" in body, body
            continue
        assert run(shipment.files["pack.py"], "slice.py")["answer"]() == expected, body
        compared += 1
    assert compared > 35
