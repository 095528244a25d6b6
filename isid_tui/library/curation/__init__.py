"""The curation file, and the relocation of its decisions when a collection is moved, copied or re-exported."""
