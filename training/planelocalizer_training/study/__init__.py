"""The paper's comparison of methods (section 4), on any dataset."""

from .running import study

__all__ = ["study"]
