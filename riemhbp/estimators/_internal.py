"""What other packages may use, besides the public names in ``__init__``. None of it is promised to users."""

from riemhbp.estimators._classifier import class_numbers, class_points
from riemhbp.estimators._training import calibrate

__all__ = ["calibrate", "class_numbers", "class_points"]
