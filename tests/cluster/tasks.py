"""Small pieces of work that the tests' workers can import."""

import time


def count_threads(_copies, _progress):
    import threadpoolctl
    import torch

    libraries = threadpoolctl.ThreadpoolController().select(user_api="blas").info()
    return torch.get_num_threads(), {library["num_threads"] for library in libraries}


def fail(error, _copies, _progress):
    raise error


def half_way(_copies, progress):
    progress.report(0.5)


def for_ever(_copies, progress):
    while True:
        progress.report(0.5, "Still here")
        time.sleep(0.05)
