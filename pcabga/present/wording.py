from pcabga.results.wording import *  # noqa: F403
