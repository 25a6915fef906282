"""The rules of proof, with a file for each kind of reference."""
