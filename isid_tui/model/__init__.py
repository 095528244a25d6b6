"""The value types that the layers share: settings, decisions, rows and their keys."""
