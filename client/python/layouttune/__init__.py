"""The fastest memory layout for an OpenCL device, for PyOpenCL and NumPy.

Shapes, origins and strides are in NumPy's order, slowest axis first.
"""

from ._answer import Answer, from_recipe, query, submit, tune
from ._array import Array
from ._kernel import Kernel
from ._layout import Layout
from ._library import Error, library_version
from ._problem import Problem

__all__ = [
    "Answer",
    "Array",
    "Error",
    "Kernel",
    "Layout",
    "Problem",
    "from_recipe",
    "library_version",
    "query",
    "submit",
    "tune",
]
