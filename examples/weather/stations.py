"""Which stations can relay readings to each other. This works, but only with networkx 2."""

import networkx as nx


def hops(links, start, end):
    return nx.shortest_path_length(nx.from_numpy_matrix(links), start, end)
