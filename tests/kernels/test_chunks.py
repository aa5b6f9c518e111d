from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_limits

from odga.kernels.chunks import _libraries, serial_blas


def blas_threads():
    return {each["num_threads"] for each in _libraries().select(user_api="blas").info()}


def threads_while_serial():
    with serial_blas():
        return blas_threads()


@pytest.fixture
def two_blas_threads():
    before = _libraries().limit(limits=2, user_api="blas")
    with threadpool_limits():  # Leaving it lets other threads set the limit.
        pass
    yield
    with threadpool_limits():
        before.restore_original_limits()


def test_blas_is_serial_in_one_thread_after_another(two_blas_threads):
    assert threads_while_serial() == {1}
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(threads_while_serial).result() == {1}
        assert threads_while_serial() == {1}
    assert blas_threads() == {2}


def test_the_last_thread_out_lifts_the_limit(two_blas_threads):
    ours, theirs = serial_blas(), serial_blas()
    with ThreadPoolExecutor(1) as pool:
        ours.__enter__()
        pool.submit(theirs.__enter__).result()
        ours.__exit__(None, None, None)
        assert blas_threads() == {1}
        pool.submit(theirs.__exit__, None, None, None).result()
        assert blas_threads() == {2}
