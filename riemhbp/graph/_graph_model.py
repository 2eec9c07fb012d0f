"""What the models for nodes and for links share."""

from torch import Tensor, nn
from torch_geometric.data import Data

from riemhbp._parts import BACKBONES, load_part
from riemhbp._runtime.distributed import ProcessGroup
from riemhbp._runtime.errors import InputError
from riemhbp.graph._backbones._backbone import Backbone
from riemhbp.graph._data._checks import features_and_edges
from riemhbp.graph._data._preparation import Preparation
from riemhbp.graph._operators._inputs import Inputs
from riemhbp.graph._recipe import Recipe
from riemhbp.graph._sampling._batches import Batches


class GraphModel(nn.Module):
    """The preparation of the features, and the backbone. The preparation takes its statistics from ``x``."""

    def __init__(self, x: Tensor, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.preparation = Preparation(recipe.features, x)
        backbone_class = load_part("backbone", recipe.backbone, BACKBONES)
        self.backbone: Backbone = backbone_class(self.preparation.out_features, recipe)
        self.feature_names: list[str] | None = None

    @property
    def _weight(self) -> Tensor:
        """A parameter, which shows the model's dtype and device."""
        return next(self.backbone.parameters())

    def _inputs(self, data: Data) -> Inputs:
        """The whole graph, prepared and on the model's device."""
        x, edge_index = self._features_and_edges(data)
        x = x.to(self._weight)
        edge_index = edge_index.to(x.device)
        degrees = edge_index[1].bincount(minlength=len(x))
        return Inputs(self.preparation(x, degrees), edge_index)

    def _batches(self, data: Data, group: ProcessGroup) -> Batches:
        """The graph, to be prepared and moved a batch at a time."""
        x, edge_index = self._features_and_edges(data)
        return Batches(self.preparation, self.backbone, x, edge_index, group)

    def _features_and_edges(self, data: Data) -> tuple[Tensor, Tensor]:
        """If both the model and the graph have names for their features, the columns are found by name."""
        x, edge_index = features_and_edges(data)
        graph_names = data.get("feature_names")
        if self.feature_names and graph_names and graph_names != self.feature_names:
            x = x[:, _positions(self.feature_names, graph_names)]
        if x.shape[1] != self.preparation.in_features:
            raise InputError(f"The model takes {self.preparation.in_features} features, but data.x has {x.shape[1]}.")
        return x, edge_index


def _positions(model_names: list[str], graph_names: list[str]) -> list[int]:
    """The column of each of the model's features in the graph."""
    column_of_name = {name: column for column, name in enumerate(graph_names)}
    missing = [name for name in model_names if name not in column_of_name]
    if missing:
        raise InputError(f"The graph lacks {len(missing)} of the model's features, such as {missing[0]!r}.")
    return [column_of_name[name] for name in model_names]
