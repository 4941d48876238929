"""The first code in a sandbox. It is passed to `python3 -c`, and loads the rest from stdin."""

import marshal
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

PACKAGE = "fumehood_guest"


class MemoryImporter:
    """Imports the runtime's modules from memory, each when it is first needed."""

    def __init__(self, modules: dict[str, tuple[str, bytes]], bytecode_fits: bool) -> None:
        self.modules = {name: forms[int(bytecode_fits)] for name, forms in modules.items()}
        self.packages = {name.rpartition(".")[0] for name in modules}

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self.modules:
            return None
        return ModuleSpec(name, self, is_package=name in self.packages)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        form = self.modules[module.__name__]
        if isinstance(form, bytes):
            code = marshal.loads(form)
        else:
            code = compile(form, f"<{module.__name__}>", "exec")
        exec(code, module.__dict__)
        del self.modules[module.__name__]  # Only now: an interrupted import is tried again.


def read(size: int) -> bytes:
    data = b""
    while len(data) < size:
        chunk = os.read(0, size - len(data))
        if not chunk:
            sys.exit("the channel closed before the runtime arrived")
        data += chunk
    return data


def main() -> None:
    if os.getpid() != 1 or os.getuid() == 0:
        sys.exit("the runtime starts only as PID 1 of a sandbox, and not as root")
    magic, modules = marshal.loads(read(int.from_bytes(read(4), "big")))
    own_magic = sys.modules["_frozen_importlib_external"].MAGIC_NUMBER
    sys.meta_path.insert(0, MemoryImporter(modules, magic == own_magic))
    del modules
    __import__(PACKAGE + ".supervisor.main", fromlist=["main"]).main()


if __name__ == "__main__":
    main()
