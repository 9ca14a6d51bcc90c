"""Print a constraints file that pins every dependency at the lowest version that pyproject.toml allows."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for requirement in [*project["dependencies"], *extras["sklearn"], *extras["distributed"]]:
    print(re.sub(r"(\[.*\])?>=", "==", requirement))
