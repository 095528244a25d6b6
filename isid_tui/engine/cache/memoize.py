"""An LRU cache of a function's results, stored on its first argument and freed with it."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, Protocol

# Enough for all the panes of a screen. The bound keeps memory flat however many supports or dates are tried.
MEMO_CACHE_SIZE = 8
# For each function, its results by their arguments.
type Memo = dict[object, dict[object, Any]]


class _HasMemo(Protocol):
    @property
    def memo(self) -> Memo: ...


def memoized[Owner: _HasMemo, **Arguments, Result](
    function: Callable[Concatenate[Owner, Arguments], Result],
) -> Callable[Concatenate[Owner, Arguments], Result]:
    """Unlike `functools.lru_cache`, this does not keep the first argument alive."""
    signature = inspect.signature(function, annotation_format=Format.FORWARDREF)

    @wraps(function)
    def wrapper(owner: Owner, /, *arguments: Arguments.args, **keyword_arguments: Arguments.kwargs) -> Result:
        key: tuple[object, ...] = arguments
        if keyword_arguments:
            key = tuple(signature.bind(owner, *arguments, **keyword_arguments).arguments.items())[1:]
        results = owner.memo.get(function, {})
        result = results[key] if key in results else function(owner, *arguments, **keyword_arguments)
        # Copy-on-write, so that threads need no lock.
        other_items = [
            (other_key, cached_result)
            for other_key, cached_result in owner.memo.get(function, {}).items()
            if other_key != key
        ]
        newest_last = [*other_items, (key, result)]
        owner.memo[function] = dict(newest_last[-MEMO_CACHE_SIZE:])
        return result

    return wrapper
