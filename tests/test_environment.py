import tomllib
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]
# conda-forge's names for the same library; the "-base" builds leave out Qt and statsmodels.
PYPI_NAMES = {"matplotlib-base": "matplotlib", "seaborn-base": "seaborn"}


def test_environment_has_the_pins_of_pyproject():
    environment = yaml.safe_load((ROOT / "environment.yml").read_text())
    python, pip, *conda, through_pip = environment["dependencies"]
    assert environment["channels"] == ["conda-forge", "nodefaults"]
    assert (python, pip) == ("python=3.12", "pip")
    pins = [f"{PYPI_NAMES.get(name, name)}=={version}" for name, version in (pin.split("=") for pin in conda)]
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert sorted(pins + through_pip["pip"]) == sorted([*wanted, "-e ."])
