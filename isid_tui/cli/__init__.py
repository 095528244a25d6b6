"""The command line. It imports the API lazily, so that --help and completion are instant."""
