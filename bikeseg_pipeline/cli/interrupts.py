"""Ctrl-C, which a library may turn into any other error, and which is lost if it strikes in a finalizer."""

import select
import signal
import socket
import sys
import threading
from collections.abc import Callable


def watch_for_interrupts() -> Callable[[], bool]:
    """A test of whether a signal has come. It leaves its mark on a socket, whoever handles it."""
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())
    sys.unraisablehook = _interrupt_again
    return lambda: bool(select.select([reader], [], [], 0)[0])


def _interrupt_again(lost: "sys.UnraisableHookArgs") -> None:
    if "Interrupt" in lost.exc_type.__name__:  # Dagster has an error of its own for it.
        threading.Timer(0.01, signal.raise_signal, [signal.SIGINT]).start()
    else:
        sys.__unraisablehook__(lost)
