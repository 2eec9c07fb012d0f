"""Dropout from random bytes, which is about ten times as fast as ``F.dropout`` on a CPU.

An entry is dropped if its byte is below a threshold. So the dropout rate is rounded to a multiple of 1/256.
"""

import math

import torch
from torch import Tensor

_BYTE_VALUES = 256
_BYTES_PER_WORD = 8  # torch draws one number at a time, so the bytes are drawn as 64-bit words


def dropout(x: Tensor, rate: float) -> Tensor:
    """``x`` with each entry set to zero with probability ``rate``, and the rest scaled to preserve the mean."""
    if rate == 0:
        return x
    factors = keep_mask(x, rate).to(x.dtype).mul_(keep_gain(rate))
    return x * factors


def keep_mask(like: Tensor, rate: float) -> Tensor:
    """Bytes in the shape of ``like``: 0 with probability ``rate``, and otherwise 1."""
    words = torch.empty(math.ceil(like.numel() / _BYTES_PER_WORD), dtype=torch.int64, device=like.device)
    words.random_(torch.iinfo(torch.int64).min, None)  # The full range, so that every bit is random.
    random_bytes = words.view(torch.uint8)[: like.numel()].view(like.shape)
    return random_bytes.ge_(_threshold(rate))


def keep_gain(rate: float) -> float:
    """1 / (1 - rate) for the rounded rate: the factor on the kept entries that preserves the mean."""
    return _BYTE_VALUES / (_BYTE_VALUES - _threshold(rate))


def _threshold(rate: float) -> int:
    """A rate near 1 is rounded down, so that something is kept."""
    return min(round(rate * _BYTE_VALUES), _BYTE_VALUES - 1)
