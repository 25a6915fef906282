"""Fails if modules import each other in a circle. import-linter sees only circles of folders."""

import sys
from graphlib import CycleError, TopologicalSorter

import grimp

graph = grimp.build_graph("agentcli", cache_dir=None)
imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
try:
    TopologicalSorter(imports).prepare()
except CycleError as error:
    sys.exit(f"These imports form a circle: {' <- '.join(error.args[1])}")
