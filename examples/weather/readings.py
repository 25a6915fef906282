"""Hourly temperatures. This was written for NumPy 1 and pandas 1, and no longer works."""

import numpy as np
import pandas as pd

NO_READING = -999


def hourly(start, temperatures):
    hours = pd.date_range(start, periods=len(temperatures), freq="H")
    return pd.Series(temperatures, index=hours).replace(NO_READING, np.NaN)


def degree_hours(series):
    return np.trapz(series.dropna())
