"""What a property is given."""

from .comparisons import Comparisons
from .references import ReferenceComparisons


class Case(ReferenceComparisons, Comparisons):
    """One run of a property, which draws its inputs and compares its results through this."""
