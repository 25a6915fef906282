"""Python: its syntax, its packages and wheels, and how its code is checked, edited and run."""
