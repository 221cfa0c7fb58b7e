"""The 3D Slicer side: the scene layer, and above it the panel."""
