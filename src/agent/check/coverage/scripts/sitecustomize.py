"""Python imports this as it starts. It hides any other module of its name, so it runs that one too."""
import importlib.machinery
import os
import sys

here = os.path.dirname(os.path.abspath(__file__))
hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != here])
if hidden:
    exec(hidden.loader.get_code("sitecustomize"), {"__name__": "sitecustomize", "__file__": hidden.origin})

import kolk_trace  # noqa: E402, F401
