"""Actions and their key bindings."""
