"""What the tests put in the place of the desktop application."""
