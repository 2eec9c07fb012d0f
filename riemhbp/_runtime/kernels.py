"""Compiling with numba."""

from collections.abc import Callable
from typing import Any

import numba

kernel: Callable[[Callable[..., Any]], Any] = numba.njit(cache=True, nogil=True, error_model="numpy")
inline: Callable[[Callable[..., Any]], Any] = numba.njit(forceinline=True, error_model="numpy")
