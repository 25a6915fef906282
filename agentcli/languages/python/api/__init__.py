"""Reading a Python API from its source files and stubs, one module at a time."""
