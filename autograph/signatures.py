"""The signature of a user's function, whose annotations may name what only a type checker knows."""

import inspect
import sys
from functools import partial

if sys.version_info >= (3, 14):
    import annotationlib

    signature_of = partial(inspect.signature, annotation_format=annotationlib.Format.FORWARDREF)
else:
    signature_of = partial(inspect.signature)
