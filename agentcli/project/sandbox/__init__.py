"""Running code on a copy of the project, walled off from all else."""
