"""Where `fumehood` and `python -m fumehood` begin. It handles Ctrl-C before it imports anything."""

_INTERRUPTED = 130


def main() -> None:
    try:
        _exit_at_once_on_ctrl_c()
        from . import cli

        try:
            cli.main()
        finally:
            _exit_at_once_on_ctrl_c()  # An event loop that closes puts Python's handler back.
    except KeyboardInterrupt:
        raise SystemExit(_INTERRUPTED) from None


def _exit_at_once_on_ctrl_c() -> None:
    """Work that must clean up runs under `run_until_signal`, which has a handler of its own.

    Catching `KeyboardInterrupt` is not enough. Python prints one that lands in a finalizer or an
    exit hook, and libraries wrap one that lands in their import in errors of their own.
    """
    import os
    import signal

    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:  # As in a shell's background job.
        # Not SIG_DFL, by which the first process of a container would ignore the signal.
        signal.signal(signal.SIGINT, lambda number, frame: os._exit(_INTERRUPTED))


if __name__ == "__main__":
    main()
