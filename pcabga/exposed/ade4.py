from pcabga_r.between import save_ade4, to_ade4
from pcabga_r.validation import validate

__all__ = ["save_ade4", "to_ade4", "validate"]
