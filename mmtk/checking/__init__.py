"""What can be wrong with a corpus. mm-check runs every check, and other tools those that cost them nothing."""
