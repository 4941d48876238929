"""What is known about calls into Python's built-ins and libraries.

A function that is not listed may change every object that it can reach from its arguments, and may
call any function among them. So a missing name only makes the slice larger, while a wrong one
could drop a statement that matters.
"""

import re
from enum import Enum, auto


class Behaviour(Enum):
    """What a library function does with its arguments. Only `UNKNOWN` changes them."""

    INSPECTS = auto()  # Returns a constant, and does not iterate over them.
    COMPUTES = auto()  # Returns a constant, and may iterate over them.
    COPIES = auto()  # Returns a new container of their items.
    PICKS = auto()  # Returns one of them, or one of their items.
    ITERATES = auto()  # Returns an iterator over their items.
    BUILDS = auto()  # Returns new data that shares nothing with them.
    WRAPS = auto()  # Returns an object that keeps them for later.
    MARKS = auto()  # A decorator that returns what it decorates.
    DUMPS = auto()  # Writes the first to the stream that follows it.
    UNKNOWN = auto()


_NAMES = {
    Behaviour.INSPECTS: """
        abs ascii bin bool callable chr complex divmod float format hasattr hash hex id int
        isinstance issubclass len oct ord pow print range repr round slice str
        inspect json.dumps pprint.pformat pprint.pp pprint.pprint typing typing_extensions warnings
        logging.critical logging.debug logging.error logging.exception logging.info logging.log
        logging.warning
    """,
    Behaviour.COMPUTES: """
        all any bytes base64 cmath datetime decimal.Decimal fractions importlib.metadata
        importlib.resources math os.environ.get os.fspath os.getcwd os.getenv os.path pathlib
        platform re statistics string sys.exit textwrap time unicodedata urllib.parse.quote
    """,
    Behaviour.COPIES: """
        dict frozenset list set sorted tuple collections.Counter collections.OrderedDict
        collections.defaultdict collections.deque
    """,
    Behaviour.PICKS: "max min next sum typing.cast",
    Behaviour.ITERATES: "enumerate filter iter itertools map reversed zip",
    Behaviour.BUILDS: """
        ast.literal_eval dataclasses.asdict dir json.load json.loads tomllib yaml.safe_load
    """,
    Behaviour.WRAPS: """
        atexit.register copy.copy dataclasses.field dataclasses.replace functools.cache
        functools.lru_cache functools.partial pydantic.Field signal.signal types.MappingProxyType
        typing.NamedTuple typing.NewType typing.TypedDict
    """,
    Behaviour.MARKS: """
        classmethod property staticmethod abc.abstractmethod dataclasses.dataclass enum.unique
        functools.cached_property functools.total_ordering functools.wraps
    """,
    Behaviour.DUMPS: "json.dump pickle.dump pickle.dumps yaml.dump yaml.safe_dump",
}
_BEHAVIOURS = {name: behaviour for behaviour, names in _NAMES.items() for name in names.split()}

# These sets are of the last name in a call, so they cover both functions and methods.
LOGS = {"critical", "debug", "error", "exception", "info", "log", "warn", "warning"}
CHANGES_FIRST_ARGUMENT = {"heapify", "heappop", "heappush", "insort", "setitem", "shuffle"}
TAKES_A_FUNCTION = {
    *("accumulate", "defaultdict", "dropwhile", "filter", "filterfalse", "groupby", "iter", "map"),
    *("sort", "starmap", "sub", "subn", "takewhile"),
}
RETURNS_NEW_DATA = {
    *("findall", "get_type_hints", "getmembers", "groupdict", "maketrans", "multimode"),
    *("quantiles", "rsplit", "split", "splitlines", "wrap"),
}
FILLS_IN_A_TEMPLATE = {"format", "format_map", "safe_substitute", "substitute", "vformat"}
RETURNS_AN_ITERATOR = {"finditer", "glob", "iterdir", "open", "rglob", "walk"}

# Methods of lists, dicts and sets. Any other method changes its container.
READS_AN_ITEM = {"__contains__", "__getitem__", "__len__", "count", "get", "index"}
READS_ALL_ITEMS = {
    *("copy", "difference", "intersection", "isdisjoint", "issubset", "issuperset", "items"),
    *("keys", "most_common", "symmetric_difference", "total", "union", "values"),
}
CHANGES_AN_ITEM = {"add", "append", "appendleft", "insert", "pop", "remove", "setdefault"}
ONLY_ON_STRINGS = set(dir(str)) - set(dir(list)) - set(dir(dict))

# A call to these sets up the host's process, or acts on its files or its network.
_ABOUT_THE_HOST = {
    *("asyncio", "atexit", "httpx", "logging", "os", "requests", "shutil", "signal", "socket"),
    *("subprocess", "sys", "threading", "urllib"),
}
_SETS_STATE = re.compile(r"(^|\.)(random\.(?!default_rng)[a-z]\w*|(set|register)\w*|\w*seed)$")


def behaviour_of(name: str) -> Behaviour:
    """Look a dotted name up, and failing that the module or class that it is in."""
    while name not in _BEHAVIOURS:
        name = name.rpartition(".")[0]
        # `list.append` is not as harmless as `list`.
        if not name or _BEHAVIOURS.get(name) is Behaviour.COPIES:
            return Behaviour.UNKNOWN
    return _BEHAVIOURS[name]


def library_of(name: str) -> str | None:
    """Name the library whose settings a dotted name is part of, unless they are the host's."""
    if name.startswith("os.environ"):
        return "os.environ"
    library = name.partition(".")[0]
    return None if library in _ABOUT_THE_HOST else library


def sets_library_state(name: str) -> bool:
    """Say whether a function changes its library even when it is called for its result."""
    return name == "os.environ.pop" or bool(_SETS_STATE.search(name))
