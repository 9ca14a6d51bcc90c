import pytest

from pcabga_r.session import RSetupError, ade4_functions


@pytest.fixture(scope="session")
def r():
    """rpy2's handle on R, once ade4 is known to load."""
    try:
        ade4_functions()
    except RSetupError as error:
        pytest.skip(f"the live checks against ade4 were skipped. {error}")
    from rpy2 import robjects

    return robjects.r
