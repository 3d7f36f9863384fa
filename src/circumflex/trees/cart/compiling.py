"""How the tree's kernels are compiled."""

from circumflex.kernels import Function, _compiled


def bare_kernel(function: Function) -> Function:
    """Marks a kernel that allocates nothing. Without reference counts it, and all that it calls, runs twice as fast."""
    return _compiled(function, _nrt=False)
