"""Edits a tool's export with isid."""


def edit_export(isid, source_path, commands):
    """Applies `commands`, each the arguments of `isid tag`, `untag`, `merge` or `drop`. Returns the export's path."""
    output_path = source_path.with_stem("edited")
    for name, *arguments in commands:
        isid(name, *arguments, "--from", source_path)
    isid("export", output_path, "--from", source_path)
    return output_path
