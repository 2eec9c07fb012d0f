"""Feature preparation. What it takes from the data is saved with the model."""

import torch
from torch import Tensor, nn

_CHUNK = 2**22
_MAX_DEGREE = 5
_MOST_RAMPS = 32  # for one column
_RAMP_BUDGET = 256  # for all columns together


class Preparation(nn.Module):
    """Applies ``Recipe.features``. It never sees a label.

    A ramp rises from 0 to 1 between two neighbouring quantiles of a column (Gorishniy et al. 2022). Ramps let a
    narrow network learn sharp thresholds on a few measurements; wide input gets none.
    """

    mean: Tensor
    deviation: Tensor
    knots: Tensor

    def __init__(self, kind: str, x: Tensor) -> None:
        super().__init__()
        self.kind, self.in_features = kind, x.shape[1]
        self.out_features = self.in_features
        if kind == "standard":
            columns = x.split(max(1, _CHUNK // len(x)), 1)  # so that a large x is never copied whole
            moments = (torch.std_mean(part.double(), dim=0, correction=0) for part in columns)
            deviation, mean = map(torch.cat, zip(*moments, strict=True))
            self.register_buffer("mean", mean.to(x.dtype))
            self.register_buffer("deviation", deviation.masked_fill(deviation == 0, 1).to(x.dtype))
            ramps = min(_MOST_RAMPS, _RAMP_BUDGET // self.in_features)
            ranks = torch.linspace(0, len(x) - 1, ramps + 1, dtype=torch.float64).long()
            self.register_buffer("knots", torch.cat([part.sort(0).values[ranks] for part in columns], 1))
            self.out_features += ramps * self.in_features + _MAX_DEGREE + 1

    def forward(self, x: Tensor, degrees: Tensor) -> Tensor:
        if self.kind in ("rows", "unit"):
            return nn.functional.normalize(x, p=1 if self.kind == "rows" else 2, dim=1, eps=torch.finfo(x.dtype).tiny)
        if self.kind == "standard":
            one_hot = nn.functional.one_hot(degrees.clamp_max(_MAX_DEGREE), _MAX_DEGREE + 1).to(x.dtype)
            return torch.cat([(x - self.mean) / self.deviation, self._ramps(x), one_hot], 1)
        return x

    def _ramps(self, x: Tensor) -> Tensor:
        rise, width = x.unsqueeze(1) - self.knots[:-1], self.knots.diff(dim=0)
        return (torch.where(width > 0, (rise / width).clamp(0, 1), (rise > 0).to(x.dtype)) - 0.5).flatten(1)
