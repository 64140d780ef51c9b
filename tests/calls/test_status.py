import asyncio
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from autograph import (
    AutographError,
    ControlStatusCtx,
    NullCtx,
    Options,
    Status,
    autograph,
    control_status_ctx,
    do_not_convert,
)


def status():
    return control_status_ctx().status


def test_values_and_repr():
    assert {s.name: s.value for s in Status} == {"UNSPECIFIED": 0, "ENABLED": 1, "DISABLED": 2}
    assert repr(control_status_ctx()) == "ControlStatusCtx[status=Status.UNSPECIFIED, options=None]"


def test_with_pushes_and_pops_on_any_exit():
    outer, context = control_status_ctx(), ControlStatusCtx(Status.ENABLED)
    with pytest.raises(KeyError), context as entered, context, NullCtx():
        assert control_status_ctx() is entered is context
        raise KeyError
    assert control_status_ctx() is outer


def test_leaving_out_of_order_is_an_error():
    with ControlStatusCtx(Status.ENABLED) as outer, ControlStatusCtx(Status.DISABLED):
        with pytest.raises(AutographError, match="out of order"):
            outer.__exit__(None, None, None)


def test_bad_arguments():
    with pytest.raises(TypeError, match="Status.ENABLED"):
        ControlStatusCtx(1)
    with pytest.raises(TypeError, match="Options or None"):
        ControlStatusCtx(Status.ENABLED, {})


def test_each_thread_starts_afresh():
    with ControlStatusCtx(Status.DISABLED), ThreadPoolExecutor() as pool:
        assert pool.submit(status).result() is Status.UNSPECIFIED


def test_each_task_has_its_own_stack():
    async def task(chosen):
        first = status()
        with ControlStatusCtx(chosen):
            await asyncio.sleep(0)
            return first, status()

    async def main():
        with ControlStatusCtx(Status.DISABLED):
            return await asyncio.gather(*map(task, Status))

    assert asyncio.run(main()) == [(Status.UNSPECIFIED, chosen) for chosen in Status]


def test_a_function_runs_under_enabled():
    seen = autograph(lambda x: status(), fallback="allow")
    assert seen(0) is seen([0])[0] is Status.ENABLED
    assert status() is Status.UNSPECIFIED


def test_do_not_convert_is_never_traced_and_replays_only_who_reaches_it():
    calls = []

    @do_not_convert
    def special(x):
        calls.append((x, status()))
        return -x

    flip = autograph(lambda x: special(x) if x == 2 else x, fallback="allow")
    assert flip([1, 2, 3]).tolist() == [1, -2, 3]
    assert calls == [(2, Status.DISABLED)]
    assert flip.explain([1, 2, 3]).replayed == 1
    assert special.__name__ == "special"


def test_disabled_loops_over_the_original(capsys, traces):
    @autograph
    def loud(x):
        print(x, status().name)
        return x, x / 2

    with ControlStatusCtx(Status.DISABLED):
        whole, half = loud(np.arange(2))
    assert (whole.tolist(), half.tolist()) == ([0, 1], [0, 0.5])
    assert capsys.readouterr().out == "0 DISABLED\n1 DISABLED\n"
    assert not traces


def test_options_reach_inner_calls():
    options = Options(threads=1)
    with ControlStatusCtx(Status.UNSPECIFIED, options):
        assert autograph(lambda: control_status_ctx().options)() is options
        assert do_not_convert(control_status_ctx)().options is options
