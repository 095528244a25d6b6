"""The comparison of exported entries with those that are read back."""

from dataclasses import replace

from isid_tui.model.entries import ExportEntry
from isid_tui.output.export.full.comparison import FieldChange, compare_entries


def test_one_entry_that_is_read_back_matches_only_one_of_two_equal_entries():
    entry = ExportEntry("ann", "https://example.org/")
    assert compare_entries([entry, replace(entry)], [replace(entry)]).missing_entries == [entry]


def test_changes_are_counted_among_equal_entries_in_another_order():
    exported = [ExportEntry("ann", f"https://example.org/{number}", tags=["a"], unread=True) for number in range(3)]
    read_back = [replace(exported[2]), replace(exported[1], tags=["b"], unread=False), replace(exported[0])]
    comparison = compare_entries(exported, read_back)
    assert comparison.change_counts == {("tags", FieldChange.CHANGED): 1, ("unread", FieldChange.LOST): 1}
    assert (comparison.missing_entries, comparison.changed_tag) == ([], "a")
