"""A mypy plugin that removes the overloads of `ndarray.__getitem__` that constrain the type of `self`.

NumPy 2.6 declares 63 overloads, most of them for one number of dimensions. If a dtype is `Any`, as in `Array`, mypy
tries them all and infers the index expression again for each, so the time is exponential in the nesting depth:
`a[b[c[d]]]` takes about a minute. The remaining overloads are NumPy's fallbacks for any shape. They preserve the dtype.
"""

from collections.abc import Callable

from mypy.nodes import Decorator, OverloadedFuncDef, OverloadPart
from mypy.plugin import ClassDefContext, Plugin


def has_self_annotation(overload: OverloadPart) -> bool:
    function = overload.func if isinstance(overload, Decorator) else overload
    return function.arguments[0].type_annotation is not None


def remove_specialized_overloads(context: ClassDefContext) -> None:
    for statement in context.cls.defs.body:
        if isinstance(statement, OverloadedFuncDef) and statement.name == "__getitem__":
            statement.items = [item for item in statement.items if not has_self_annotation(item)]
            statement.unanalyzed_items = statement.items.copy()


class NumpyIndexingPlugin(Plugin):
    def get_customize_class_mro_hook(self, fullname: str) -> Callable[[ClassDefContext], None] | None:
        """Unlike the other class hooks, this one runs before the class body is analyzed."""
        return remove_specialized_overloads if fullname == "numpy.ndarray" else None


def plugin(version: str) -> type[Plugin]:
    return NumpyIndexingPlugin
