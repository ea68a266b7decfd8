"""Makes threads cheap in address space, which shared hosts limit with `ulimit -v`."""

import ctypes
import threading

_STACK_BYTES = 2 << 20  # The usual 8 MiB are far more than Python's recursion limit can fill.
_M_ARENA_MAX = -8  # from glibc's malloc.h


def keep_threads_small() -> None:
    """Call this before the first thread starts."""
    threading.stack_size(_STACK_BYTES)
    # glibc reserves 64 MiB for each thread that allocates. Only one runs Python at a time, so they can share.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)
