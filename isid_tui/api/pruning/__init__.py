"""Plans a pruning, without changing anything. `api/curation/` turns a plan into a decision."""
