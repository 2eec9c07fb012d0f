"""Modules that can give their tensors first values after they were built, as the meta device requires."""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor, nn

_LOADED = "_is_hf_initialized"  # transformers' mark on each tensor that it has loaded, and then on each module


class Initializable(nn.Module):
    """A subclass writes ``_first_values``, and ``initialize`` copies those into its tensors.

    transformers' ``from_pretrained`` builds a model on the meta device. For a tensor that the checkpoint lacks it
    assigns bare memory, which it fills only in torch's own layers. Last, it marks each module as initialised. This
    class fills the bare tensors at that moment.
    """

    _bare: frozenset[str] = frozenset()  # the tensors that replaced meta ones, and were not loaded

    def _first_values(self) -> dict[str, Tensor]:
        """The values by their tensors' names. It runs with the CPU as the default device."""
        raise NotImplementedError

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(value, Tensor):
            self._note_if_bare(name, value)
        if name == _LOADED and self._bare:
            initialize(self, only=self._bare)
        super().__setattr__(name, value)

    def _note_if_bare(self, name: str, value: Tensor) -> None:
        before = getattr(self, name, None)
        replaces_meta = isinstance(before, Tensor) and before.is_meta and not value.is_meta
        if replaces_meta and not getattr(value, _LOADED, False):
            self._bare = self._bare | {name}

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any, **kwargs: Any) -> None:
        super()._load_from_state_dict(state_dict, prefix, *args, **kwargs)
        if self._bare:
            self._bare = frozenset(name for name in self._bare if prefix + name not in state_dict)


@torch.no_grad()
def initialize(module: Initializable, only: Collection[str] | None = None) -> None:
    """Give the module's tensors their first values. They are computed on the CPU, so every device gets the same."""
    tensors = dict(module.named_parameters()) | dict(module.named_buffers())
    if all(tensor.is_meta for tensor in [*module.parameters(recurse=False), *module.buffers(recurse=False)]):
        return
    with torch.device("cpu"):
        values = module._first_values()
    is_loading = not getattr(module, _LOADED, False)
    for name, value in values.items():
        # A model's `_init_weights` may call `reset_parameters` in the midst of `from_pretrained`.
        was_just_loaded = is_loading and getattr(tensors[name], _LOADED, False)
        if not was_just_loaded and (only is None or name in only):
            tensors[name].copy_(value)
    if module._bare:
        module._bare = frozenset()
