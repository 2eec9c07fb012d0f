"""Standard output and standard error that cannot end a command."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO, cast

# Nobody is reading: the pipe is broken, or the descriptor is closed. Windows reports a broken pipe as EINVAL.
_NO_READER = (errno.EPIPE, errno.EBADF, errno.EINVAL)


@contextmanager
def tolerant_streams() -> Iterator[None]:
    """In this block, text that nobody reads is dropped, and a character that an encoding lacks is escaped.

    This covers all that prints, progress bars included. So ``riemhbp ... 2>&1 | head`` still trains and saves.
    """
    with open(os.devnull, "w", encoding="utf-8") as nowhere:
        output = _tolerant(sys.stdout, nowhere)
        errors = _tolerant(sys.stderr, nowhere)
        with redirect_stdout(output), redirect_stderr(errors):
            yield


def _tolerant(stream: TextIO | None, nowhere: TextIO) -> TextIO:
    """Python sets a stream to ``None`` if it was closed before the program started."""
    if stream is None or stream.closed:
        stream = nowhere
    return cast(TextIO, _TolerantStream(stream))


class _TolerantStream:
    """Stands in for a text stream, and changes only how it is written to."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        """Each write is flushed, so that a failure shows here, and not as a traceback when Python exits."""
        encoding = self._stream.encoding or "utf-8"
        printable = text.encode(encoding, "backslashreplace").decode(encoding)
        try:
            self._stream.write(printable)
            self._stream.flush()
        except OSError as error:
            self._drop_further_text()
            if error.errno not in _NO_READER:  # such as a full disk, where a result is being lost
                raise
        return len(text)

    def _drop_further_text(self) -> None:
        """The failed text is still in the stream's buffer, and Python would try it again when it exits."""
        with suppress(OSError), open(os.devnull, "wb") as nowhere:  # a stream may have no descriptor
            os.dup2(nowhere.fileno(), self._stream.fileno())
