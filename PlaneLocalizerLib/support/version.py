"""The program's version. In Slicer it is not an installed package, so it has no metadata."""

VERSION = "0.2.0"
