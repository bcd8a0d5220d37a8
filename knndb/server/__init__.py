"""The HTTP server, from the extra `serve`. It is a skin on the Python API, as the command line is."""
