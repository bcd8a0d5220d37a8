"""The local distances, a file each. base.py says what one declares."""
