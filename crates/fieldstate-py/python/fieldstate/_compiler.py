"""The child process that runs glslang. It is run as a script, so that it imports the extension and nothing else."""

if __name__ == "__main__":
    import importlib
    import os
    import sys

    sys.path.insert(0, os.path.dirname(__file__))
    importlib.import_module("_native").serve_parent()
