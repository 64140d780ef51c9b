import numpy as np
import pytest
from calls.support import note_of
from containers.functions import ratio, split, total

from autograph import ControlStatusCtx, Status, autograph


def test_masked_elements_are_never_evaluated(tiling):
    @autograph
    def halvings(n):
        count = 0
        while n != 1:  # endless for zero
            n, count = n // 2, count + 1
        return count

    n = np.ma.masked_equal([8, 0, 0, 0, 0, 0, 2, 0], 0)
    assert halvings(n).tolist() == [3, None, None, None, None, None, 1, None]
    with ControlStatusCtx(Status.DISABLED):
        assert halvings(n).tolist() == [3, None, None, None, None, None, 1, None]


def test_masks_broadcast_and_combine(tiling):
    a, b = np.ma.masked_equal([[2], [9]], 9), np.ma.masked_equal([1, 0, 4], 0)
    assert ratio(a, b).tolist() == [[2, None, 0.5], [None] * 3]


def test_several_results_have_masks_of_their_own():
    whole, rest = split(np.ma.masked_invalid([1.5, np.nan]))
    assert (whole.tolist(), rest.tolist()) == ([1, None], [0.5, None])
    whole[1] = 3
    assert rest.mask[1]


@pytest.mark.parametrize("size", [0, 3])
def test_nothing_to_evaluate(size):
    whole, rest = split(np.ma.masked_all(size))
    assert np.ma.isMA(whole) and whole.mask.all() and (whole.dtype, rest.dtype) == (int, float)


def test_the_note_counts_masked_elements_too():
    with pytest.raises(ZeroDivisionError) as raised:
        ratio(1, np.ma.array([0, 1, 0], mask=[1, 0, 0]))
    assert "element 2" in note_of(raised)


def test_what_lies_under_the_mask_is_not_refused():
    times = np.ma.array(np.array([1, 2000], "m8[ns]"), mask=[1, 0])
    assert autograph(lambda t: t.microseconds)(times).tolist() == [None, 2]


def test_a_gap_masks_its_row():
    assert total(np.ma.masked_equal([[1, 2], [3, 0]], 0), 1).tolist() == [3, None]
