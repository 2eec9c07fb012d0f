"""A saved file with one flipped bit is refused, or else the bit meant nothing."""

import pytest
import torch

import riemhbp as rh
from riemhbp._io.checkpoint import Checkpoint

STRIDES = [23, pytest.param(1, marks=pytest.mark.slow)]


def refusals(file, read, positions):
    """Flip each of these bits in turn, and count the refusals. Any other reading must be the true one."""
    content = file.read_bytes()
    truth = read()
    count = 0
    for position in positions:
        damaged = bytearray(content)
        damaged[position // 8] ^= 1 << position % 8
        file.write_bytes(damaged)
        try:
            assert read() == truth, f"bit {position}"
        except rh.InputError as error:
            count += file.name in str(error)
    return count


def read_embedding(file):
    embedding = rh.Embedding.load(file)
    return embedding.names, embedding.points.tolist(), embedding.edges.tolist()


@pytest.mark.parametrize("stride", STRIDES)
def test_any_bit_of_an_embedding(tmp_path, stride):
    file = tmp_path / "saved.npz"
    rh.Embedding("ab", [[0.1, 0.2], [0.3, 0.4]], "euclidean", edges=[[0, 1]]).save(file)
    positions = range(0, 8 * file.stat().st_size, stride)
    assert refusals(file, lambda: read_embedding(file), positions) > len(positions) / 2


@pytest.mark.parametrize(("offset", "bit"), [(6, 128), (8, 1), (10, 1)], ids=["version", "encrypted", "compression"])
def test_a_flipped_bit_in_the_zip_directory(tmp_path, offset, bit):
    file = tmp_path / "saved.npz"
    rh.Embedding("ab", [[0.1], [0.2]], "euclidean").save(file)
    content = bytearray(file.read_bytes())
    content[content.index(b"PK\1\2") + offset] ^= bit
    file.write_bytes(content)
    with pytest.raises(rh.InputError, match="damaged"):
        rh.Embedding.load(file)


def test_an_array_whose_shape_has_shrunk(tmp_path):
    file = tmp_path / "saved.npz"
    rh.Embedding("ab", [[0.1], [0.2]], "euclidean", edges=[[0, 1]] * 3000).save(file)
    file.write_bytes(file.read_bytes().replace(b"(3000, 2)", b"(2000, 2)"))
    with pytest.raises(rh.InputError, match="damaged"):
        rh.Embedding.load(file)


@pytest.mark.parametrize("stride", STRIDES)
def test_any_bit_of_a_checkpoint(tmp_path, stride):
    file = tmp_path / "run.pt"

    def checkpoint():
        return Checkpoint(file, True, lambda: ({"seed": 0}, {}))

    checkpoint().save(lambda: {"weights": torch.arange(50.0)}, last=True)
    positions = range(0, 8 * file.stat().st_size, stride)
    assert refusals(file, lambda: checkpoint().state["weights"].tolist(), positions) > len(positions) / 4
