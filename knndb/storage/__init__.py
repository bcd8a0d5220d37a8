"""The database file: opening it, keeping its format current, and reading and writing what it holds."""
