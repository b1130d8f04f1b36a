"""Other P4Runtime clients, such as finsy, put their stubs in protobuf's default pool."""

import subprocess
import sys

import pytest

OURS = "import p4price.service, p4price_switch.server"
# The pool refuses a second file of one name, and a second message of one name.
THEIRS = """
from google.protobuf import descriptor_pb2, descriptor_pool
for name, package, message in (
    ("p4/v1/p4runtime.proto", "p4.v1", "WriteRequest"),
    ("p4/config/v1/p4info.proto", "p4.config.v1", "P4Info"),
    ("google/rpc/status.proto", "google.rpc", "Status"),
):
    file = descriptor_pb2.FileDescriptorProto(name=name, package=package)
    file.message_type.add(name=message)
    descriptor_pool.Default().AddSerializedFile(file.SerializeToString())
"""


@pytest.mark.parametrize("order", [(OURS, THEIRS), (THEIRS, OURS)], ids=["ours", "theirs"])
def test_either_may_be_imported_first(order):
    subprocess.run([sys.executable, "-c", "\n".join(order)], check=True)
