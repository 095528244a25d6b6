"""Deletes the journal records that no plan or rollback needs."""

from isid_tui.sync.journal import Journal, JournalRecord
from isid_tui.sync.push_history import LinkWrite, PushHistory

# A smaller journal is not compacted.
MIN_COMPACTION_BYTES = 256 * 1024


def compact_journal(journal: Journal, history: PushHistory, pull: str) -> None:
    """`history` is the replay of `journal`, whose lock the caller holds. `pull` is the current pull's content key."""
    if history.is_interrupted or history.pending_intent or not journal.path.exists():
        return
    if journal.path.stat().st_size < MIN_COMPACTION_BYTES:
        return
    last_push_number = history.last_push.push if history.last_push else 0

    def is_required(write: LinkWrite) -> bool:
        return write.intent.push >= last_push_number or write.intent.pull == pull or not write.result.is_complete

    writes = [write for link_writes in history.writes.values() for write in link_writes if is_required(write)]
    records: list[JournalRecord] = [history.last_push_start] if history.last_push_start else []
    # The order of each link's writes is retained, and the last push is replayed last.
    for write in sorted(writes, key=lambda write: write.intent.push >= last_push_number):
        records += (write.intent, write.result)
    journal.replace_records([*records, history.create_summary()])
