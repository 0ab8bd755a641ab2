"""Imports run one way, and the public face is complete."""

import ast
import graphlib
import inspect

import pytest

import mlcompat as ml
from tests.helpers import ROOT

# A package may import only from earlier layers.
LAYERS = [
    {"core"},
    {"compiled"},
    {"data", "plots"},
    {"stats"},
    {"tasks"},
    {"solvers", "partitions"},
    {"engines"},
    {"distances", "models"},
    {"learners", "selection", "toolbox", "evaluation"},
    {"files"},
    {"compare", "methods", "sklearn"},
    {"__init__"},
    {"demo"},
    {"__main__"},
]
LEVEL = {package: level for level, layer in enumerate(LAYERS) for package in layer}


def imports():
    graph = {}
    for path in (ROOT / "mlcompat").rglob("*.py"):
        names = []
        statements = ast.parse(path.read_text("utf-8")).body
        run = [each for each in statements if not ast.unparse(each).startswith("if TYPE_CHECKING")]
        for node in (node for statement in run for node in ast.walk(statement)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = getattr(node, "module", None)
                names += [f"{module}.{each.name}" if module else each.name for each in node.names]
                names += [module] if module else []
        ours = [name.split(".")[1:] for name in names if name.split(".")[0] == "mlcompat"]
        own = path.relative_to(ROOT / "mlcompat").with_suffix("").parts
        graph[own] = {tuple(name) if name and name[0] in LEVEL else ("__init__",) for name in ours}
    return graph


def test_packages_import_only_from_lower_layers():
    for module, imported in imports().items():
        for package in {name[0] for name in imported} - {module[0]}:
            assert LEVEL[package] < LEVEL[module[0]], f"{module} imports {package}"


def test_engines_know_nothing_of_users_data_or_options():
    for module, imported in imports().items():
        if module[0] == "engines":
            assert not any(name[0] == "data" or "options" in name[:2] for name in imported), module


def test_only_one_package_touches_numbas_internals():
    for path in (ROOT / "mlcompat").rglob("*.py"):
        text = path.read_text("utf-8")
        assert path.parent.name == "compiled" or not ("numba.core" in text or "llvmlite" in text)


def test_no_modules_import_each_other():
    order = list(graphlib.TopologicalSorter(imports()).static_order())
    assert order.index(("core", "errors")) < order.index(("files", "load"))


@pytest.mark.parametrize("name", ml.__all__)
def test_public_functions_and_methods_have_an_example(name):
    public = getattr(ml, name)
    assert inspect.getdoc(public)
    members = inspect.getmembers(public, inspect.isfunction) if inspect.isclass(public) else []
    methods = [each for title, each in members if not title.startswith("_") and title != "copy"]
    for function in [public] if inspect.isfunction(public) else methods:
        assert ">>>" in inspect.getdoc(function), function
