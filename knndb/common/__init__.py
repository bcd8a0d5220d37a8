"""Small things that every other part uses."""
