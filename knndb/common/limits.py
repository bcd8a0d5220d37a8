"""Limits on input, which are there to fail quickly rather than slowly; and two numbers that SQL needs too."""

COLUMNS = 20_000
CELL_CHARACTERS = 100_000
OPEN_QUOTE_BYTES = 1 << 24  # a quote that is open for longer than this is never closed
IMAGE_PIXELS = 50_000_000
NEIGHBOURS_PER_RUN = 50_000_000
LARGEST_NUMBER = 1e100
LARGEST_POWER = 32
# A value-difference search compares one column per nominal attribute and class.
CLASS_SHARE_COLUMNS = 2_000
LEARNED_ATTRIBUTES = 1_000
CALIBRATED_CLASSES = 500  # each query has a probability for each
# On a cluster, these bound what the driver holds. An example's key has 32 bits.
CLUSTER_EXAMPLES = 2_000_000_000
CLUSTER_WORDS = 250_000  # in one column
CLUSTER_CLASSES = 10_000

MISSING_NUMBER = -1e300  # stands for a missing value on a learned curve, being far below any number
EARTH_RADIUS = 6371.0088  # the mean, in kilometres
