"""The program behind `Session`: runs R through rpy2, and answers pickled requests on its standard streams.

It imports neither circumflex nor numpy, since their C++ libraries can clash with those of R's packages.
"""

import array
import os
import pickle
from typing import Any


class OlderR:
    """The C library of an R before 4.5, such as Debian 12's, with the newer functions that rpy2 3.6.7 calls."""

    def __init__(self, library: Any) -> None:
        self._library = library

    def __getattr__(self, name: str) -> Any:
        return getattr(self._library, name)

    def R_getVar(self, symbol: Any, environment: Any, inherits: Any) -> Any:
        return self.Rf_eval(symbol, environment)

    def Rf_allocLang(self, length: int) -> Any:
        return self.Rf_allocVector(self.LANGSXP, length)

    def R_ParentEnv(self, environment: Any) -> Any:
        call = self.Rf_protect(self.Rf_lang2(self.Rf_install(b"parent.env"), environment))
        parent = self.Rf_eval(call, self.R_BaseEnv)
        self.Rf_unprotect(1)
        return parent


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # R and its packages print freely
    from rpy2.rinterface_lib import openrlib

    try:
        getattr(openrlib.rlib, "R_getVar", None)
    except openrlib.ffi.error:  # rpy2 declares it, and R lacks it
        openrlib.rlib = OlderR(openrlib.rlib)
    from rpy2 import rinterface
    from rpy2.rinterface_lib import embedded

    embedded.set_initoptions(("circumflex", "--quiet", "--vanilla"))
    rinterface.initr(interactive=False)
    while requests.peek(1):
        code, doubles = pickle.load(requests)
        for name, packed in doubles.items():
            rinterface.globalenv[name] = rinterface.FloatSexpVector.from_memoryview(
                memoryview(array.array("d", packed))
            )
        pickle.dump(plain(rinterface.evalr(code), rinterface), replies)
        replies.flush()


def plain(value: Any, rinterface: Any) -> Any:
    """A named list becomes a dict, doubles an array, and strings and other lists a list."""
    if isinstance(value, rinterface.ListSexpVector):
        items = [plain(item, rinterface) for item in value]
        return items if value.names is rinterface.NULL else dict(zip(value.names, items, strict=True))
    if isinstance(value, rinterface.FloatSexpVector):
        return array.array("d", value.memoryview().tobytes() if len(value) else b"")
    if value is rinterface.NULL:
        return None
    return [None if item is rinterface.NA_Character else str(item) for item in value]


if __name__ == "__main__":
    main()
