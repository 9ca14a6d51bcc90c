"""Checks of samples, designs and confounders."""
