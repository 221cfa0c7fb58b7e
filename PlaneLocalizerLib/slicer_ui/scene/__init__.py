"""The scene layer. It is handed an MRML scene, and needs neither Qt nor the application."""
