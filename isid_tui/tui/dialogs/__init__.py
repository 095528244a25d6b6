"""Modal dialogs. Each is dismissed with its result, or with None if cancelled."""
