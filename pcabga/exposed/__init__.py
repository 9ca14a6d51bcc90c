"""The public names that live in the adapter and R packages. lazy_loader reaches only within its own package."""
