"""The panel: the only user of Qt and of the application."""
