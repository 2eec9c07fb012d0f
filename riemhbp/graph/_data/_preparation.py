"""Feature preparation. What it takes from the data is saved with the model."""

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

PREPARATIONS = ("rows", "unit", "standard", "raw")

_ENTRIES_AT_ONCE = 2**22  # statistics are taken from so many entries at a time, so that a large x is not copied whole
_MAX_DEGREE = 5  # higher degrees share its column of the one-hot
# These two limit how much wider the ramps make the input.
_MOST_RAMPS_PER_COLUMN = 32
_MOST_RAMPS_IN_ALL = 256


class Preparation(nn.Module):
    """Applies ``Recipe.features``. It never sees a label.

    ``"standard"`` gives (x - mean) / standard deviation, then the ramps, then a one-hot of the degree.

    A ramp rises by 1 between two neighbouring quantiles of a column (Gorishniy et al. 2022). Ramps let a narrow
    network learn sharp thresholds on a few measurements. Wide input gets none.

    Attributes:
        mean: Each column's mean. Like the next two, it exists for ``"standard"`` only.
        deviation: Each column's standard deviation, or 1 for a constant column.
        knots: Each column's quantiles, ``(ramps + 1, in_features)``.
    """

    mean: Tensor
    deviation: Tensor
    knots: Tensor

    def __init__(self, kind: str, x: Tensor) -> None:
        super().__init__()
        self.kind = kind
        self.in_features = x.shape[1]
        self.out_features = self.in_features
        if kind == "standard":
            ramps = min(_MOST_RAMPS_PER_COLUMN, _MOST_RAMPS_IN_ALL // self.in_features)
            self._measure_columns(x, ramps)
            self.out_features += ramps * self.in_features + _MAX_DEGREE + 1

    def forward(self, x: Tensor, degrees: Tensor) -> Tensor:
        """The prepared rows of ``x``. ``degrees`` has each row's number of incoming edges."""
        if self.kind == "rows":
            return _normalised(x, order=1)
        if self.kind == "unit":
            return _normalised(x, order=2)
        if self.kind == "standard":
            standardised = (x - self.mean) / self.deviation
            degree_columns = one_hot(degrees.clamp_max(_MAX_DEGREE), _MAX_DEGREE + 1).to(x.dtype)
            return torch.cat([standardised, self._ramps(x), degree_columns], 1)
        return x

    def _measure_columns(self, x: Tensor, ramps: int) -> None:
        knot_ranks = torch.linspace(0, len(x) - 1, ramps + 1, dtype=torch.float64).long()
        columns_at_once = max(1, _ENTRIES_AT_ONCE // len(x))
        means = []
        standard_deviations = []
        knots = []
        for columns in x.split(columns_at_once, 1):
            standard_deviation, mean = torch.std_mean(columns.double(), dim=0, correction=0)
            means.append(mean)
            standard_deviations.append(standard_deviation.masked_fill(standard_deviation == 0, 1))
            knots.append(columns.sort(0).values[knot_ranks])
        self.register_buffer("mean", torch.cat(means).to(x.dtype))
        self.register_buffer("deviation", torch.cat(standard_deviations).to(x.dtype))
        self.register_buffer("knots", torch.cat(knots, 1))

    def _ramps(self, x: Tensor) -> Tensor:
        """clamp((x - a) / (b - a), 0, 1) - 1/2 for neighbouring knots a and b. Where a = b, it is a step."""
        past_knot = x.unsqueeze(1) - self.knots[:-1]
        widths = self.knots.diff(dim=0)
        slopes = (past_knot / widths).clamp(0, 1)
        steps = (past_knot > 0).to(x.dtype)
        ramps = torch.where(widths > 0, slopes, steps) - 0.5
        return ramps.flatten(1)


def _normalised(x: Tensor, order: int) -> Tensor:
    """Each row over its norm. A row of zeros stays as it is."""
    norms = x.norm(order, dim=1, keepdim=True)
    if not norms.isfinite().all():  # The square of 1e20 is beyond float32, so such rows are scaled down first.
        x = x / torch.where(norms.isfinite(), 1, x.abs().amax(1, keepdim=True))
        norms = x.norm(order, dim=1, keepdim=True)
    return x / norms.clamp_min(torch.finfo(x.dtype).tiny)
