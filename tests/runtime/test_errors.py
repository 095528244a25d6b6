import pickle

import pytest
import reference

from isid_tui.model.errors import AmbiguousDates


def test_ambiguous_dates_error_retains_problem_after_pickling():
    with pytest.raises(AmbiguousDates) as raised:
        reference.open_collection([reference.make_row("ann", "http://a", "b", "03/04/2020")])
    error = pickle.loads(pickle.dumps(raised.value))
    assert "posts.jsonl" in error.problem
    assert error.problem.endswith("03/04/2020 could be day first or month first.")
    assert str(error) == f"{error.problem} Specify the order with --dates dmy or --dates mdy."
