"""Values as the explorer and the command line display them."""

import pytest

from isid_tui.output.terminal import cells


@pytest.mark.parametrize(("value", "expected"), [(9_999_999.0, "9,999,999"), (1e7, "1×10⁷"), (2.2e20, "2×10²⁰")])
def test_a_large_float_is_displayed_as_a_power_of_ten(value, expected):
    assert cells.format_cell("lift", value, ["lift"]) == expected
