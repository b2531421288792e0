"""Tells llama.cpp to stop, without its having to ask Python."""

import ctypes
import threading


class Stop(threading.Event):
    """llama.cpp asks after each of a batch's hundreds of operations, and every core would wait for the GIL each time.

    So it asks C's `strlen` about `flag`, which is empty until this is set.
    """

    def __init__(self) -> None:
        super().__init__()
        self.flag = ctypes.create_string_buffer(2)

    def set(self) -> None:
        super().set()
        self.flag.value = b"!"
