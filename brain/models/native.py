"""llama.cpp, made fit to share a process with a terminal UI. Importing this loads the native library."""

import logging
from contextlib import nullcontext

import llama_cpp
import llama_cpp._internals
import llama_cpp.llama

__all__ = ["llama_cpp"]

log = logging.getLogger(__name__)


@llama_cpp.llama_log_callback  # type: ignore[untyped-decorator]
def _to_log(level: int, text: bytes, _: object) -> None:
    log.debug("llama.cpp: %s", text.decode(errors="replace").rstrip())


llama_cpp.llama_log_set(_to_log, None)

# To load quietly, the binding points the whole process's stdout and stderr at /dev/null for some seconds.
# That would blank the TUI and swallow other threads' output, and the callback above makes it needless.
for _module in (llama_cpp._internals, llama_cpp.llama):
    _module.suppress_stdout_stderr = lambda disable: nullcontext()  # type: ignore[attr-defined]
