"""Where `make tofino` puts its output, and the rule that stale output never runs.

What describes a build is checked in. The binaries are for the chip alone, and stay in build/.
"""

from pathlib import Path

from p4price.errors import P4PriceError
from p4price.pipeline import HASH_NAME, Pipeline, is_stamped, source_hash, sources_in_use
from p4price.settings.tofino import CHIPS, Tofino

FOLDERS = ("shared", "tna")  # of p4src, which the builds are made from
COMPILED = "compiled/tofino"
CONFIG_NAME = "device_config.bin"
P4INFO_NAME = "p4info.txtpb"
SUMMARY_NAME = "resources.md"
TWIN = "twin"


def sources(p4src: Path) -> str:
    return source_hash(p4src, FOLDERS)


def is_fresh(folder: Path, p4src: Path) -> bool:
    return is_stamped(folder / HASH_NAME, sources(p4src))


def build_name(chip: int, profile: str) -> str:
    return f"{CHIPS[chip].name}-{profile}"


def build_folder(p4src: Path, chip: int, profile: str) -> Path:
    return p4src.parent / "build" / build_name(chip, profile)


def load_compiled(p4src: Path | None = None) -> Path:
    """The checked-in folder, if it was made from the sources as they are now."""
    p4src = p4src or sources_in_use()
    if not is_fresh(p4src / COMPILED, p4src):
        raise P4PriceError(
            f"{p4src} has changed since {p4src / COMPILED} was made. Run `make tofino`, which "
            "needs p4c with the Tofino back end (https://github.com/p4lang/p4c), or undo it."
        )
    return p4src / COMPILED


def load_build(tofino: Tofino) -> Pipeline:
    """What to load onto the chip. In place of BMv2's JSON stands the device configuration."""
    p4src = sources_in_use()
    name = build_name(tofino.chip, tofino.profile)
    folder = Path(tofino.build or build_folder(p4src, tofino.chip, tofino.profile))
    config = folder / f"{name}.{CONFIG_NAME}"
    if not config.is_file() or not (folder / P4INFO_NAME).is_file():
        raise P4PriceError(
            f"{folder} holds no build of profile {tofino.profile} for Tofino {tofino.chip}. "
            f"Run `make tofino`, or give the place of its build/{name} as 'build'."
        )
    if not is_fresh(folder, p4src):
        raise P4PriceError(f"{p4src} has changed since {folder} was made. Run `make tofino`.")
    return Pipeline(config, folder / P4INFO_NAME)
