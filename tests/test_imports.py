import subprocess
import sys

# A worker of a cluster imports whichever module it first needs to unpickle a task.
EACH_FIRST = """
import importlib, pkgutil, sys
names = [
    module.name
    for package in ("data", "design", "preprocess", "ordination", "inference", "classify")
    for module in pkgutil.walk_packages(importlib.import_module(f"pcabga.{package}").__path__, f"pcabga.{package}.")
]
for name in names:
    for loaded in [other for other in sys.modules if other.startswith("pcabga.") and ".data" not in other]:
        del sys.modules[loaded]
    importlib.import_module(name)
print(len(names))
"""


def test_any_module_of_the_engine_can_be_the_first_to_be_imported():
    result = subprocess.run([sys.executable, "-c", EACH_FIRST], capture_output=True, text=True)
    assert result.stderr == ""
    assert int(result.stdout) > 80
