"""What `loaderlab audit` runs in the subject's interpreter, which has nothing of ours installed."""

import importlib
import os
import sys

# Under a name of its own, since the pipeline may use another version of loaderlab.
PACKAGE = "_loaderlab_audit"

if __name__ == "__main__":
    if sys.version_info[:2] < (3, 8):  # noqa: UP036
        sys.exit("audit needs Python 3.8 or later")
    here = os.path.dirname(os.path.realpath(__file__))
    if sys.path[0] == here:
        del sys.path[0]
    sys.modules[PACKAGE] = type(sys)(PACKAGE)
    sys.modules[PACKAGE].__path__ = [os.path.join(here, "loaderlab")]
    importlib.import_module(PACKAGE + "._audit.main").main()
