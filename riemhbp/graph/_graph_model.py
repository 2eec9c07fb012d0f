"""What the models for nodes and for links share."""

from torch import Tensor, nn
from torch_geometric.data import Data

from riemhbp._runtime.distributed import ProcessGroup
from riemhbp._runtime.errors import InputError
from riemhbp.graph._backbones._convolutions import make_backbone
from riemhbp.graph._data._checks import features_and_edges
from riemhbp.graph._data._preparation import Preparation
from riemhbp.graph._operators._inputs import Inputs
from riemhbp.graph._recipe import Recipe
from riemhbp.graph._sampling._batches import Batches


class GraphModel(nn.Module):
    """The preparation of the features, and the backbone."""

    def __init__(self, x: Tensor, recipe: Recipe) -> None:
        super().__init__()
        self.recipe, self.preparation = recipe, Preparation(recipe.features, x)
        self.backbone = make_backbone(self.preparation.out_features, recipe)
        self.feature_names: list[str] | None = None

    @property
    def _weight(self) -> Tensor:
        """One that shows the model's dtype and device."""
        return next(self.backbone.parameters())

    def _inputs(self, data: Data) -> Inputs:
        x, edge_index = self._graph(data)
        x, edge_index = x.to(self._weight), edge_index.to(self._weight.device)
        return Inputs(self.preparation(x, edge_index[1].bincount(minlength=len(x))), edge_index)

    def _batches(self, data: Data, group: ProcessGroup) -> Batches:
        return Batches(self, *self._graph(data), group)

    def _graph(self, data: Data) -> tuple[Tensor, Tensor]:
        x, edge_index = features_and_edges(data)
        if self.feature_names and (names := data.get("feature_names")):
            columns = {name: column for column, name in enumerate(names)}
            if missing := [name for name in self.feature_names if name not in columns]:
                raise InputError(f"The graph lacks {len(missing)} of the model's features, such as {missing[0]!r}.")
            x = x if names == self.feature_names else x[:, [columns[name] for name in self.feature_names]]
        if x.shape[1] != self.preparation.in_features:
            raise InputError(f"The model takes {self.preparation.in_features} features, but data.x has {x.shape[1]}.")
        return x, edge_index
