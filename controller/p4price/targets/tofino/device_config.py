"""The device configuration that bf_switchd's P4Runtime server expects.

The layout is the one that _pi_update_device_start reads, in pkgsrc/bf-drivers/src/pi/pi_imp.c of
p4lang/open-p4studio: five parts, each after its length in four bytes, least significant first.
"""

import struct
from pathlib import Path

PIPELINE = "pipe"  # the instance of Pipeline in p4src/tna/main.p4


def device_config(program: str, output: Path, target: str) -> bytes:
    """From the compiler's output folder."""
    parts = (
        program.encode(),
        (output / PIPELINE / f"{target}.bin").read_bytes(),
        (output / PIPELINE / "context.json").read_bytes(),
        # With these two, the driver serves the program over BF Runtime as well.
        PIPELINE.encode(),
        (output / "bfrt.json").read_bytes(),
    )
    return b"".join(struct.pack("<I", len(part)) + part for part in parts)
