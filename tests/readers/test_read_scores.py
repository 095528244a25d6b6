import pyarrow as pa
import pytest

from isid_tui.readers.cells.scores import ScoreParser


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["12", "-3", "−4", "+5", " 0 ", "4.5", ".5", "1E3"], [12, -3, -4, 5, 0, 4.5, 0.5, 1000]),
        (["1,234", "1,234,567.5", "1.234", "1,00,000"], [1234, 1234567.5, 1.234, 100000]),
        (["4,5", "1.234", "1.234,5", "0,125", "1,234"], [4.5, 1234, 1234.5, 0.125, 1.234]),
        (["1 234", "1\u202f234,5", "1'234.5"], [1234, 1234.5, 1234.5]),
        (["", None, "N/A", "NaN"], [None] * 4),
    ],
)
def test_numbers_are_parsed_with_the_decimal_separator_of_their_column(texts, expected):
    scores, invalid_mask = ScoreParser().parse_column(pa.array(texts))
    assert scores.to_pylist() == expected
    assert not invalid_mask.any()


def test_text_that_is_not_a_finite_number_is_null_and_invalid():
    scores, invalid_mask = ScoreParser().parse_column(pa.array(["many", "3/5", "1,2,3", "inf", "1e999", "1 2", "٣"]))
    assert scores.null_count == len(scores)
    assert invalid_mask.all()


def test_the_decimal_separator_applies_to_later_batches():
    parser = ScoreParser()
    parser.parse_column(pa.array(["4,5"]))
    assert parser.parse_column(pa.array(["1.234"]))[0].to_pylist() == [1234]
