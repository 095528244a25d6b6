"""One module per screen. None of them imports the app."""
