"""The examples in leaves of near ones, and the boxes around them."""
