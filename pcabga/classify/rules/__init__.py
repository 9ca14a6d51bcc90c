"""The rules that call a sample's group. Each is a module here, and a line in ``known``."""
