"""What the two hyperbolic models share: their curvature."""

import math
from collections.abc import Callable, Iterator
from typing import Any, Self

import torch
from torch import Tensor

from riemhbp._runtime.errors import InputError, check_positive
from riemhbp._runtime.first_values import Initializable, initialize
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds._arithmetic import arc_length
from riemhbp.manifolds._geometry import Geometry
from riemhbp.manifolds._transforms import is_recording, is_transformed

LEARNED_C = (1e-3, 1e3)  # the least and the greatest value of a learned c


class Hyperbolic(Geometry, Initializable):
    """A model of hyperbolic space. A subclass says how it stores points and tangent vectors."""

    fixed_c: Tensor
    _kept_c = 1.0  # c while its tensor has no value, as on the meta device

    def __init__(self, c: float | Tensor = 1.0, *, learnable: bool = False) -> None:
        geoopt.Manifold.__init__(self)  # geoopt's own constructors store c in forms that overflow or turn negative
        if isinstance(c, Tensor):
            if c.numel() != 1:
                raise InputError(f"c must be one number, got a tensor of shape {tuple(c.shape)}.")
            c = c.item()
        check_positive("c (the curvature is -c)", c)
        self.learnable = learnable
        self._kept_c = float(c)
        low, high = LEARNED_C
        if not learnable:
            self.register_buffer("fixed_c", torch.tensor(float(c), dtype=torch.float64))
        elif low <= c <= high:
            self.log_c = torch.nn.Parameter(torch.tensor(math.log(c), dtype=torch.float64))
        else:
            raise InputError(f"A learned c runs from {low:g} to {high:g}, got {c:g}.")

    @classmethod
    def from_beta(cls, beta: float) -> Self:
        """The space of the hyperboloid <x, x> = -beta, as Law et al. write it. Its c is 1 / beta."""
        check_positive("beta", beta)
        return cls(c=1 / beta)

    @property
    def c(self) -> Tensor:
        return self.log_c.exp() if self.learnable else self.fixed_c

    def _c_value(self) -> float:
        return self._kept_c if self.c.is_meta else self.c.item()

    def _first_values(self) -> dict[str, Tensor]:
        if self.learnable:
            return {"log_c": torch.tensor(math.log(self._kept_c), dtype=torch.float64)}
        return {"fixed_c": torch.tensor(self._kept_c, dtype=torch.float64)}

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Follow a module to its device, but keep c, even in ``to_empty``. Rounding would move the ball's boundary."""

        def move(tensor: Tensor) -> Tensor:
            moved = fn(tensor)
            if tensor.is_meta:
                return moved.double()
            return tensor.to(moved.device)

        was_meta = self.c.is_meta
        self._kept_c = self._c_value()
        super()._apply(move, recurse)
        if was_meta:
            initialize(self)
        return self

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        """Of the modules that share a manifold, all but the first save a copy: safetensors refuses shared memory."""
        name = "log_c" if self.learnable else "fixed_c"
        stored = getattr(self, name)
        earlier = [value for key, value in destination.items() if key.endswith(name)]
        super()._save_to_state_dict(destination, prefix, keep_vars)
        if keep_vars or stored.is_meta or is_recording() or is_transformed(stored):
            return
        if any(value.data_ptr() == stored.data_ptr() for value in earlier):
            destination[prefix + name] = stored.detach().clone()

    def named_modules(self, memo: Any = None, prefix: str = "", remove_duplicate: bool = True) -> Iterator[Any]:
        """A shared manifold is listed once. ``functional_call`` would swap its c twice, and not put it back."""
        return super().named_modules(memo, prefix, remove_duplicate=True)

    def extra_repr(self) -> str:
        if self.learnable:
            return f"c={self._c_value():g}, learnable=True"
        return f"c={self._c_value():g}"

    def _geodesic(self, squared: Tensor) -> Tensor:
        """d = (2/√c) asinh(√(c D) / 2)."""
        return arc_length(self.c * squared) * self.c.rsqrt()
