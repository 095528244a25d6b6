"""Screens and widgets compose behaviour, so their inheritance stays shallow."""

import importlib
import inspect
import pkgutil

from textual.dom import DOMNode

import isid_tui.tui
from isid_tui.tui.screens.topics import TopicsScreen

MAX_PROJECT_CLASS_COUNT = 3


def iter_node_classes():
    for module_info in pkgutil.walk_packages(isid_tui.tui.__path__, "isid_tui.tui."):
        for value in vars(importlib.import_module(module_info.name)).values():
            if inspect.isclass(value) and issubclass(value, DOMNode):
                yield value


def test_no_screen_or_widget_has_more_than_three_project_classes_in_its_mro():
    project_bases = {
        node_class: [base.__name__ for base in node_class.__mro__ if base.__module__.startswith("isid_tui.")]
        for node_class in iter_node_classes()
    }
    assert TopicsScreen in project_bases
    assert [names for names in project_bases.values() if len(names) > MAX_PROJECT_CLASS_COUNT] == []
