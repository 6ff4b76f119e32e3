import os
import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from linmod.linalg.threads import in_parallel, one_blas_thread, spans


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def two_threads():
    with one_blas_thread():  # It loads the libraries, so that the limit finds them.
        pass
    with threadpool_limits(2, "blas"):
        yield


def test_blas_is_released_after_a_failure():
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda item: 1 / item, [1, 0, 2])
    assert blas_threads() == {2}


def test_blas_is_released_by_the_last_of_overlapping_holders():
    entered, may_leave = threading.Event(), threading.Event()

    def hold():
        with one_blas_thread():
            entered.set()
            may_leave.wait(10)

    other = threading.Thread(target=hold)
    with one_blas_thread():
        other.start()
        entered.wait(10)
    assert blas_threads() == {1}
    may_leave.set()
    other.join()
    assert blas_threads() == {2}


@pytest.mark.parametrize("rows", [0, 1, 131_072, 131_073, 1_000_003])
def test_spans_cover_each_row_once(rows):
    covered = np.concatenate([np.arange(rows)[span] for span in spans(rows, 4)])
    np.testing.assert_array_equal(covered, np.arange(rows))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
@pytest.mark.filterwarnings("ignore:This process.*multi-threaded")
def test_a_child_forked_during_a_fit_gets_blas_back():
    with one_blas_thread():
        if (child := os.fork()) == 0:
            os._exit(min(blas_threads()))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 2


def test_the_first_error_among_parallel_tasks_is_the_one_raised():
    def task(at):
        if at in (3, 4):
            raise IndexError(at)
        return at

    assert in_parallel(task, [0, 1, 2, 5, 6]) == [0, 1, 2, 5, 6]
    with pytest.raises(IndexError, match="3"):
        in_parallel(task, range(50))
