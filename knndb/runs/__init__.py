"""Stored runs: saving them, flagging their outliers, and explaining them."""
