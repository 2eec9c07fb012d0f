"""What pickles from release 0.1.0 need. ``riemhbp._moved`` leads here."""

from typing import Any

from torch import nn

from riemhbp._parts import BACKBONES, load_part


class Convolutions(nn.Module):
    """That release had this one class for GCN, GAT, SAGE and Transformer. On loading, it becomes the right one."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.__class__ = load_part("backbone", state["recipe"].backbone, BACKBONES)
