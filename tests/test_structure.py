"""The rules of docs/architecture.md that import-linter cannot see."""

import ast
import functools
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "riemhbp"
PACKAGES = sorted(folder.name for folder in SOURCE.iterdir() if (folder / "__init__.py").exists())


def nodes_of(package):
    for file in (SOURCE / package).rglob("*.py"):
        shown = file.relative_to(SOURCE)
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            yield shown, node


@functools.cache
def private_members(package):
    """The names with one leading underscore that a package defines as methods or sets as attributes."""
    names = set()
    for _, node in nodes_of(package):
        if isinstance(node, ast.FunctionDef):
            names.add(node.name)
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            names.add(node.attr)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return {name for name in names if name.startswith("_") and not name.startswith("__")}


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_uses_no_private_member_of_another(package):
    foreign = set().union(*map(private_members, PACKAGES)) - private_members(package)
    uses = [
        f"{file}:{node.lineno} {node.attr}"
        for file, node in nodes_of(package)
        if isinstance(node, ast.Attribute) and node.attr in foreign
    ]
    assert uses == []


@pytest.mark.parametrize("package", [package for package in PACKAGES if package != "manifolds"])
def test_only_manifolds_compares_the_curvature_with_zero(package):
    def is_curvature(node):
        return ast.unparse(node).removesuffix(".item()").split(".")[-1] in ("c", "root_c")

    def tests_for_zero(node):
        if isinstance(node, ast.Compare):
            return is_curvature(node.left) and ast.unparse(node.comparators[0]) in ("0", "0.0")
        if isinstance(node, ast.If | ast.IfExp):
            return is_curvature(node.test)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return is_curvature(node.operand)
        if isinstance(node, ast.BoolOp):
            return is_curvature(node.values[0]) or ".c.item() ** 0.5" in ast.unparse(node.values[0])
        return False

    assert [f"{file}:{node.lineno}" for file, node in nodes_of(package) if tests_for_zero(node)] == []
