"""Models behind one streaming protocol."""
