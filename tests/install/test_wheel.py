"""The wheel works by itself, away from the checkout."""

import json
import subprocess
import sys
import zipfile

import pytest
from hatchling.builders.wheel import WheelBuilder

from p4price.base.resources import resource

PACKAGES = {"p4price", "p4price_hosts", "p4price_lab", "p4price_switch"}
# The checkout's folders leave the search path, and the unpacked wheel takes their place.
COMMAND = """
import sys
site, checkout = sys.argv.pop(1), sys.argv.pop(1)
ours = [f"{checkout}/{name}" for name in ("controller", "hosts", "lab", "softswitch")]
sys.path[:] = [site, *(entry for entry in sys.path if entry not in ours)]
from p4price.base.resources import resource
assert str(resource("")).startswith(site)
from p4price.cli import main
main()
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    builder = WheelBuilder(str(resource("")))
    (wheel,) = builder.build(directory=str(folder), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(folder / "site")
    return folder / "site"


def test_it_installs_nothing_under_a_generic_name(site):
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == PACKAGES


def test_it_holds_every_file_of_the_packages_and_their_data(site):
    config = WheelBuilder(str(resource(""))).config
    for top in ("controller", "hosts", "lab", "p4src", "softswitch", "topologies"):
        for path in resource(top).rglob("[!.]*"):
            if path.is_file() and "__pycache__" not in path.parts:
                name = config.get_distribution_path(str(path.relative_to(resource(""))))
                assert (site / name).is_file(), name


@pytest.mark.ns3
def test_it_runs_a_shipped_scenario(site, tmp_path):
    words = ["run", "quickstart", "--target", "ns3"]
    command = [sys.executable, "-c", COMMAND, site, resource(""), *words]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    summary = json.loads((tmp_path / "results/quickstart-ns3/summary.json").read_text())
    assert max(link["utilisation"] for link in summary["links"]) > 0.95
