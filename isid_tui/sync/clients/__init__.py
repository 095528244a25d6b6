"""One implementation of `sync.interface.Client` for each kind of server."""
