"""The `bwrap` command line: what a sandbox sees, and who it is."""

import functools
import os
import secrets
import sys
import sysconfig
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ...guest.common import paths
from ...limits import Limits
from ..base import START_VARIABLES, UID
from .virtualenv import INTERPRETER, MOUNT

# Not /usr/local or /usr/src, where people keep their own things.
_SYSTEM = (
    *(f"/usr/{name}" for name in ("bin", "sbin", "lib", "lib64", "libexec", "share", "include")),
    *("/bin", "/sbin", "/lib", "/lib64"),
    *("/etc/alternatives", "/etc/ld.so.cache", "/etc/fonts", "/etc/ssl/certs"),
    *("/etc/pki/tls/certs", "/etc/pki/ca-trust/extracted", "/etc/ca-certificates/extracted"),
    *(f"/sys/kernel/mm/transparent_hugepage/{name}" for name in ("enabled", "hpage_pmd_size")),
)
_SETTINGS = ("/proc/sys/kernel", "/proc/sys/fs/mqueue")
"""In a user namespace the sandbox's user could raise its own limits here."""
_HIDDEN = ("/proc/keys", "/proc/key-users", "/proc/sched_debug", "/proc/timer_list")
"""No namespace covers these, and they name the host's keys and processes."""
_SPARE_UIDS = range(0x70000000, 0x7FFE0000)
"""A range that systemd's allocation of uids leaves to others."""

# Root cannot use a user namespace here: it would map the sandbox's user to root on the host.
# So bwrap builds the sandbox as root, and this drops to a uid of its own before Python starts.
_DROP_ROOT = (
    f'chown "$0:$0" {paths.WORKSPACE} && exec setpriv --reuid "$0" --regid "$0" --clear-groups '
    '--inh-caps=-all --bounding-set=-all --pdeathsig KILL -- "$@"'
)


def arguments(
    limits: Limits,
    command: Sequence[str],
    environment: Path | None,
    read_only: Mapping[str, Path],
    as_fd: Callable[[str], int],
) -> list[str]:
    """Return the options and command. `as_fd` makes a descriptor from which a text can be read."""
    words = [f"--unshare-{name}" for name in ("pid", "net", "ipc", "uts", "cgroup-try")]
    words += ["--as-pid-1", "--die-with-parent", "--new-session", "--hostname", "sandbox"]
    words += ["--clearenv", "--setenv", "PATH", f"{MOUNT}/bin:/usr/bin:/bin:/usr/sbin:/sbin"]
    for name, value in START_VARIABLES.items():
        words += ["--setenv", name, value]
    words += ["--cap-drop", "ALL", "--chdir", "/"]
    if os.geteuid() == 0:
        uid = _spare_uid()
        for capability in ("CHOWN", "SETUID", "SETGID", "SETPCAP"):
            words += ["--cap-add", f"CAP_{capability}"]
        command = ["/bin/sh", "-c", _DROP_ROOT, str(uid), *command]
    else:
        uid = UID
        words += ["--unshare-user", "--disable-userns", "--uid", str(uid), "--gid", str(uid)]
    words += ["--proc", "/proc", "--dev", "/dev"]
    for path, size in limits.tmpfs_sizes().items():
        words += ["--perms", "0777", "--size", str(size), "--tmpfs", path]
    words += _system_mounts()
    for inside, source in {**read_only, **({MOUNT: environment} if environment else {})}.items():
        words += ["--dir", os.path.dirname(inside), "--ro-bind", str(source), inside]
    for name, text in {
        "passwd": f"nobody:x:{uid}:{uid}::{paths.HOME}:/bin/sh\n",
        "group": f"nogroup:x:{uid}:\n",
        "hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
    }.items():
        words += ["--perms", "0644", "--file", str(as_fd(text)), f"/etc/{name}"]
    return [*words, "--remount-ro", "/dev", "--remount-ro", "/", "--", *command]


@functools.cache
def _system_mounts() -> tuple[str, ...]:
    words: list[str] = []
    for name in filter(os.path.exists, _SETTINGS):
        words += ["--ro-bind", name, name]
    for name in filter(os.path.exists, _HIDDEN):
        words += ["--ro-bind", os.devnull, name]
    for path in map(Path, _SYSTEM):
        if path.is_symlink() and path.parent == Path("/"):
            words += ["--symlink", os.readlink(path), str(path)]
        elif path.exists():
            words += ["--dir", str(path.parent), "--ro-bind", str(path), str(path)]
    prefix = Path(sys.base_prefix).resolve()
    if prefix != Path("/usr"):
        # The folders on the way to the interpreter can be passed through, but not listed.
        for folder in reversed(prefix.parents[:-1]):
            if folder.parts[1] not in ("usr", "opt", "tmp"):
                words += ["--perms", "0111", "--dir", str(folder)]
        for path in (INTERPRETER, prefix / "lib", prefix / "lib64", prefix / "include"):
            if path.exists():
                words += ["--dir", str(path.parent), "--ro-bind", str(path), str(path)]
        hosts_packages = Path(sysconfig.get_path("stdlib")).resolve() / "site-packages"
        if hosts_packages.is_dir():
            words += ["--tmpfs", str(hosts_packages), "--remount-ro", str(hosts_packages)]
    return tuple(words)


def _spare_uid() -> int:
    """A uid for one sandbox alone, so that what the kernel counts by user is not shared."""
    uid = secrets.choice(_SPARE_UIDS)
    for line in Path("/proc/self/uid_map").read_text().splitlines():
        first, _, count = map(int, line.split())
        if first <= uid < first + count:
            return uid
    return UID
