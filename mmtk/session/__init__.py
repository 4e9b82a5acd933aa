"""Sets a model up for one job, from the paths and options that a user gives."""
