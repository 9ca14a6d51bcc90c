"""What every analysis stands on: the door, chunked tables, labels and result cubes."""
