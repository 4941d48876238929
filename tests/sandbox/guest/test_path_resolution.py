import contextlib
import os
import tempfile
import zlib
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fumehood_sandbox.guest.common.frames import Fault
from fumehood_sandbox.guest.supervisor.path_resolution import open_folder, resolve

from ..driver import opened, read, started, value

# "work-b" starts as "work" does, which a careless comparison takes for being inside it.
FOLDERS = ("work", "work/a", "work/a/b", "work-b", "work-b/a", "extra")
NAMES = ("a", "b", "f", "x", "y", "work", "work-b", "extra", "..", ".", "")
steps = st.lists(st.sampled_from(NAMES) | st.sampled_from(("x", "y", "..")), max_size=4)
paths = st.tuples(st.sampled_from(("./", "./", "{top}/", "{top}/work/")), steps.map("/".join)).map(
    "".join
)
links = st.dictionaries(
    st.sampled_from([f"{folder}/{name}" for folder in FOLDERS for name in "xy"]), paths, min_size=3
)
many = settings(max_examples=120)


@contextlib.contextmanager
def tree(links):
    """Folders with a file `f` in each, and links that may dangle, loop or lead out of the roots."""
    with tempfile.TemporaryDirectory() as folder:
        # Deep, so that `..` does not reach the machine's own files.
        top = Path(folder).resolve().joinpath(*"12345678")
        for name in FOLDERS:
            (top / name).mkdir(parents=True)
            (top / name / "f").touch()
        for name, target in links.items():
            (top / name).symlink_to(target.format(top=top))
        yield top, (f"{top}/work", f"{top}/extra")


def reach(root, names):
    """What a file call finds at the end of `names`."""
    folder = open_folder(root, names[:-1])
    try:
        return os.lstat(names[-1] if names else ".", dir_fd=folder)
    finally:
        os.close(folder)


def inodes(folders):
    return {
        os.lstat(os.path.join(parent, name)).st_ino
        for folder in folders
        for parent, inner, files in os.walk(folder)
        for name in (".", *inner, *files)
    }


@many
@given(links, paths, st.booleans())
@example({"work/x": "x", "work/y": "../work-b"}, "x/../y/f", True)
def test_no_path_reaches_anything_outside_the_roots(links, path, follow):
    with tree(links) as (top, roots), contextlib.suppress(Fault, OSError):
        root, names = resolve(path.format(top=top), roots, follow=follow)
        assert root in roots
        assert not {"", ".", ".."} & set(names)
        assert reach(root, names).st_ino in inodes(roots)


@many
@given(links, paths, st.booleans())
@example({"work/x": "../work-b"}, "x/../work/f", True)
@example({"work/x": "../work-b"}, "x/", False)
def test_a_path_that_exists_means_what_it_means_to_the_kernel(links, path, follow):
    with tree(links) as (top, roots):
        path = path.format(top=top)
        whole = os.path.join(roots[0], path)
        try:
            wanted = os.stat(whole) if follow else os.lstat(whole.rstrip("/"))
        except OSError:
            return
        if wanted.st_ino in inodes(roots):
            assert reach(*resolve(path, roots, follow=follow)).st_ino == wanted.st_ino
        else:
            with pytest.raises(Fault, match="leaves the workspace"):
                resolve(path, roots, follow=follow)


@many
@given(links, paths)
@example({"work/x": "../work-b/new"}, "x/a")
@example({"work/x": "x", "work/y": "../work-b"}, "x/../y/new")
def test_folders_are_made_only_inside_the_roots_and_no_descriptor_leaks(links, path):
    with tree(links) as (top, roots):
        before = inodes([top.parents[7]]) - inodes(roots), len(os.listdir("/dev/fd"))
        with contextlib.suppress(Fault, OSError):
            os.close(open_folder(*resolve(path.format(top=top), roots), create=True))
        assert (inodes([top.parents[7]]) - inodes(roots), len(os.listdir("/dev/fd"))) == before


@pytest.mark.parametrize("create", [False, True])
@pytest.mark.parametrize("swapped", ["work", "work/a", "work/a/b"])
def test_a_folder_that_becomes_a_link_after_the_check_is_refused(swapped, create):
    with tree({}) as (top, roots):
        root, names = resolve("a/b", roots)
        (top / swapped).rename(top / "moved")
        (top / swapped).symlink_to(top / "moved")
        with pytest.raises(OSError, match=r"Not a directory|symbolic links"):
            open_folder(root, names, create=create)


@given(st.text() | st.text("./\0a") | st.integers(4090, 4100).map("a".__mul__), st.booleans())
def test_any_text_is_resolved_or_refused_as_an_invalid_path(path, follow):
    with tree({}) as (top, roots):
        try:
            root, names = resolve(f"./{path}", roots, follow=follow)
        except Fault as fault:
            assert fault.code == "invalid-path"
        else:
            assert Path(root, *names) == Path(os.path.normpath(f"{top}/work/{path}"))


characters = st.characters(codec="utf-8", exclude_characters="/\0")
ordinary_names = st.text(characters | st.sampled_from(" .-~*%#'\"\\\n"), min_size=1, max_size=60)


@pytest.fixture(scope="module")
async def sandbox(backend_name):
    async with opened(backend_name) as backend, started(backend) as sandbox:
        yield sandbox


@given(
    names=st.lists(ordinary_names.filter(lambda n: n not in (".", "..")), min_size=1, max_size=3),
    data=st.builds(bytes.__mul__, st.binary(), st.sampled_from([1, 1, 1, 50_000])),
)
@example(names=["é" * 127 + "a"], data=bytes(range(256)))
@example(names=["~", "-rf", "e\u0301 "], data=b"\r\n\xf5\0")
@settings(max_examples=60)
async def test_any_bytes_under_any_ordinary_name_make_the_round_trip(sandbox, names, data):
    path = "/".join(names)
    await sandbox.upload(path, data)
    listed = await sandbox.list_files(".")
    checksum = await value(sandbox, f"import zlib; zlib.crc32(open({path!r}, 'rb').read())")
    read_back = await read(sandbox, path)
    await sandbox.delete_file(names[0])
    assert [(file.path, file.size) for file in listed] == [(path, len(data))]
    assert (checksum, read_back) == (zlib.crc32(data), data)
    assert await value(sandbox, "import os; os.listdir()") == []
