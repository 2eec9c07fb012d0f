"""The state of a long run, saved now and then so that a killed run can go on."""

import hashlib
import io
import os
import pickle
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from riemhbp._io.atomic import check_writable, replacing
from riemhbp._runtime.distributed import ProcessGroup
from riemhbp._runtime.errors import InputError, given, refuse

FORMAT, VERSION = "riemhbp-checkpoint", 1
_LEAST_SECONDS = 5.0  # between saves
_WORK_PER_SAVE = 20  # so saving takes at most a twentieth of the time


def fingerprint(*tensors: Tensor) -> str:
    digest = hashlib.sha256()
    for tensor in tensors:
        digest.update(f"{tensor.dtype}{tuple(tensor.shape)}".encode())
        digest.update(tensor.detach().cpu().contiguous().numpy().data)
    return digest.hexdigest()


class Checkpoint:
    """Without a ``path`` it does nothing. Only rank 0 touches the file.

    Args:
        identity: Gives the settings, as plain values, and the data's fingerprints. A resumed run must have the same.

    Attributes:
        state: What was last saved, or ``None`` for a fresh start.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None,
        resume: bool,
        identity: Callable[[], tuple[dict[str, Any], dict[str, str]]],
        group: ProcessGroup = ProcessGroup(),  # noqa: B008
    ) -> None:
        self.state: dict[str, Any] | None = None
        self._path, self._due = None if group.rank else path, time.monotonic() + _LEAST_SECONDS
        if path is None:
            refuse(["resume"] * resume, "it needs a checkpoint")
            return
        settings, data = identity()
        self._header: dict[str, Any] = {
            "format": FORMAT,
            "version": VERSION,
            "settings": given(**settings),
            "data": data,
        }
        content = bytearray(b"\1")  # so that an empty file differs from none
        if found := self._path is not None and check_writable(path).exists():
            if not resume:
                raise InputError(f"{path} exists. Pass --resume (in Python, resume=True), or name another checkpoint.")
            content += Path(path).read_bytes()
        if len(shared := group.gather(torch.frombuffer(content, dtype=torch.uint8)[: len(content) * found])):
            self.state = self._checked(path, shared[1:].numpy().tobytes())

    def save(self, state: Callable[[], dict[str, Any]], *, last: bool) -> None:
        """Call after each epoch. It writes when a save is due, and at the last."""
        if self._path is not None and (last or time.monotonic() >= self._due):
            start = time.monotonic()
            with replacing(self._path) as stream:
                torch.save({**self._header, "state": state()}, stream)
            self._due = (end := time.monotonic()) + max(_LEAST_SECONDS, _WORK_PER_SAVE * (end - start))

    def _checked(self, path: str | os.PathLike[str], content: bytes) -> dict[str, Any]:
        try:
            saved = {**torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)}
            format, version, settings, data, state = (saved[key] for key in (*self._header, "state"))
        except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"{path} is not a riemhbp checkpoint, or it is damaged.") from error
        if format != FORMAT or version > VERSION:
            raise InputError(f"{path} is a {format} of version {version}, and this reads {VERSION}. Upgrade riemhbp.")
        ours, our_data = self._header["settings"], self._header["data"]
        changes = [
            f"{name} was {settings.get(name, 'not set')} and is {ours.get(name, 'not set')}"
            for name in {**settings, **ours}
            if settings.get(name) != ours.get(name)
        ]
        changes += [f"the {name} differ" for name in {**data, **our_data} if data.get(name) != our_data.get(name)]
        if changes:
            raise InputError(f"{path} is from another run: {'; '.join(changes)}. Name another checkpoint.")
        return state
