"""Import this before torch-geometric, to keep back torch's warning about its scripted class."""

import warnings

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", message=".*torch.jit.script.*")
    import torch_geometric  # noqa: F401
