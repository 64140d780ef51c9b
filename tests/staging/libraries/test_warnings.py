"""A warning costs nothing while the filters ignore it."""

import warnings

import numpy as np
import pytest

from autograph import FallbackError, autograph

X = np.arange(3)


def doubled(n):
    warnings.warn("old name", DeprecationWarning, stacklevel=2)
    return 2 * n


@pytest.mark.parametrize(
    "shown", [{}, {"message": "old"}, {"module": "elsewhere"}, {"category": DeprecationWarning}]
)
def test_it_is_left_out_only_while_it_is_sure_to_be_ignored(engine, shown):
    vectorized = autograph(doubled, engine=engine, fallback="error")
    with warnings.catch_warnings(action="ignore"):
        warnings.filterwarnings("error", "new")
        warnings.filterwarnings("error", category=UserWarning)
        assert vectorized(X).tolist() == [0, 2, 4]
        warnings.filterwarnings("always", **shown)
        with warnings.catch_warnings(record=True), pytest.raises(FallbackError, match="warn"):
            vectorized(X)
