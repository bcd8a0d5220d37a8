"""What one request, and all of them together, may ask. docs/server.md states these."""

BODY_BYTES = 1_000_000
QUERIES = 1000
K = 1000
NEIGHBOURS = 100_000  # queries times k
OPEN_REQUESTS = 512
RETRY_SECONDS = 1
SHORTEST_TOKEN = 16
