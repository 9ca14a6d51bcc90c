"""Outcomes other than groups: numbers and survival times. And for any outcome, the evidence of several tables."""
