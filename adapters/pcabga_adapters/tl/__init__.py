"""The analyses by scanpy's conventions, one module a tool. `pcabga.tl` lists them."""
