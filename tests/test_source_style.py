"""Rules about the source that ruff has no check for."""

import ast
from pathlib import Path

import pytest

import isid_tui

PACKAGE = Path(isid_tui.__file__).parent


def is_nested_conditional(node):
    return isinstance(node, ast.IfExp) and sum(isinstance(each, ast.IfExp) for each in ast.walk(node)) > 1


def is_packed_assignment(node):
    return isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple) and isinstance(node.value, ast.Tuple)


@pytest.mark.parametrize(
    ("is_violation", "example"),
    [(is_nested_conditional, "a = b if c else f(d if e else g)"), (is_packed_assignment, "a, b = 1, []")],
)
def test_the_source_has_no_nested_conditional_or_packed_assignment(is_violation, example):
    def find_violations(source):
        return [node.lineno for node in ast.walk(ast.parse(source)) if is_violation(node)]

    assert find_violations(example) == [1]
    paths = PACKAGE.rglob("*.py")
    assert [f"{path}:{line}" for path in paths for line in find_violations(path.read_text())] == []
