"""The short names under which libraries are customarily imported."""

ALIASES = {
    "np": "numpy",
    "pd": "pandas",
    "plt": "matplotlib.pyplot",
    "mpl": "matplotlib",
    "sns": "seaborn",
    "nx": "networkx",
    "tf": "tensorflow",
    "pl": "polars",
    "pa": "pyarrow",
    "sa": "sqlalchemy",
    "xr": "xarray",
    "jnp": "jax.numpy",
    "px": "plotly.express",
    "tk": "tkinter",
}


def spelt_out(name: str) -> str:
    """Expand a customary alias at the start of a name: `np.sum` becomes `numpy.sum`."""
    first, dot, rest = name.partition(".")
    return ALIASES.get(first, first) + dot + rest
