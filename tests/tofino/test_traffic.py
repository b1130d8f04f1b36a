"""The traffic manager, against a model of the chip's tables.

With OPEN_P4STUDIO set to a checkout of p4lang/open-p4studio, every call also goes over gRPC to a
server made from the published bfruntime.proto, which holds it to the published tables.
"""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import grpc
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessages

from p4price.errors import P4PriceError
from p4price.proto import bfruntime_pb2
from p4price.settings.tofino import CHIPS
from p4price.switch import Shape, Share
from p4price.targets.tofino.bfrt import ALL_PIPES, BfRuntime, Sized
from p4price.targets.tofino.traffic import TofinoManager
from support.tofino import ChipQueues

SOURCES = Path(os.environ.get("OPEN_P4STUDIO", ""), "pkgsrc/bf-drivers/src/bf_rt")
SIZES = {"uint8": 1, "uint16": 2, "uint32": 4, "uint64": 8}


@contextmanager
def served(read, write, config=b""):
    handlers = {
        "GetForwardingPipelineConfig": grpc.unary_unary_rpc_method_handler(lambda *_: config),
        "Read": grpc.unary_stream_rpc_method_handler(lambda request, _: iter([read(request)])),
        "Write": grpc.unary_unary_rpc_method_handler(lambda request, _: write(request) or b""),
    }
    service = grpc.method_handlers_generic_handler("bfrt_proto.BfRuntime", handlers)
    server = grpc.server(ThreadPoolExecutor(1), [service])
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        yield address
    finally:
        server.stop(None)


@pytest.fixture(scope="module")
def proto(tmp_path_factory):
    if not SOURCES.is_dir():
        pytest.skip("OPEN_P4STUDIO does not name a checkout of p4lang/open-p4studio")
    folder = tmp_path_factory.mktemp("proto")
    (folder / "google/rpc").mkdir(parents=True)
    (folder / "google/rpc/status.proto").write_text(
        'syntax = "proto3"; package google.rpc; message Status {}'
    )
    includes = [f"-I{SOURCES / 'proto'}", f"-I{folder}"]
    out = ["--include_imports", f"--descriptor_set_out={folder / 'set'}"]
    subprocess.run(["protoc", *includes, *out, "bfruntime.proto"], check=True)
    files = FileDescriptorSet.FromString((folder / "set").read_bytes()).file
    messages = GetMessages(files, DescriptorPool()).values()
    return SimpleNamespace(**{message.__name__: message for message in messages})


def test_our_messages_are_part_of_the_published_ones(proto):
    def compare(ours, theirs):
        for field in ours.fields:
            published = theirs.fields_by_name[field.name]
            for trait in ("number", "type", "is_repeated"):
                assert getattr(field, trait) == getattr(published, trait), field.full_name
            if field.message_type:
                compare(field.message_type, published.message_type)

    for name, message in bfruntime_pb2.DESCRIPTOR.message_types_by_name.items():
        compare(message, getattr(proto, name).DESCRIPTOR)


class Published:
    """Fails any request that the published definition does not allow."""

    def __init__(self, proto, chip, model):
        self.proto, self.model = proto, model
        definition = json.loads((SOURCES / f"bf_rt_tm/bf_rt_tm_{chip.prefix}.json").read_text())
        self.tables = definition["tables"]

    def read(self, raw):
        request, reply = self._parse(self.proto.ReadRequest, raw), self.proto.ReadResponse()
        for entity in request.entities:
            if entity.HasField("object_id"):
                reply.entities.add().object_id.id = self._id(entity.object_id.table_object)
                continue
            table, name, key, pipe = self._place(request, entity.table_entry, "tableEntryGet")
            data = reply.entities.add().table_entry.data
            for field_name, value in self.model.row(name, key, pipe).items():
                field = one(fields_of(table), name=field_name)
                made = data.fields.add(field_id=field["id"])
                if field["repeated"]:
                    made.int_arr_val.val.extend(value)
                elif isinstance(value, str):
                    assert value in field["type"]["choices"]
                    made.str_val = value
                else:
                    made.stream = value.to_bytes(SIZES[field["type"]["type"]], "big")
        return reply.SerializeToString()

    def write(self, raw):
        request = self._parse(self.proto.WriteRequest, raw)
        for update in request.updates:
            assert update.type == update.MODIFY
            entry = update.entity.table_entry
            table, name, key, pipe = self._place(request, entry, "tableEntryMod")
            assert bool(entry.data.action_id) == bool(table.get("action_specs"))
            action = entry.data.action_id and one(table["action_specs"], id=entry.data.action_id)
            data = {}
            for given in entry.data.fields:
                field = one(fields_of(table, action), id=given.field_id)
                kind = {"bool": "bool_val", "string": "str_val"}.get(
                    field["type"]["type"], "stream"
                )
                assert given.WhichOneof("value") == kind and not field.get("read_only")
                data[field["name"]] = typed(field, getattr(given, kind))
            self.model.modify(name, key, data, action=action and action["name"], pipe=pipe)

    def _parse(self, kind, raw):
        request = kind.FromString(raw)
        request.DiscardUnknownFields()
        assert request.SerializeToString() == raw
        assert (request.p4_name, request.target.device_id) == ("p4price", 3)
        return request

    def _id(self, wanted):
        table = one(self.tables, name=wanted.table_name)
        if wanted.HasField("action_name"):
            return one(table["action_specs"], name=wanted.action_name.action)["id"]
        if wanted.HasField("key_field_name"):
            return one(table["key"], name=wanted.key_field_name.field)["id"]
        if wanted.HasField("data_field_name"):
            action = wanted.data_field_name.action
            fields = fields_of(table, action and one(table["action_specs"], name=action))
            return one(fields, name=wanted.data_field_name.field)["id"]
        return table["id"]

    def _place(self, request, entry, api):
        table, pipe = one(self.tables, id=entry.table_id), request.target.pipe_id
        assert ("pipe_id" in table["supported_apis"][api]["target_attributes"]) == (pipe < 4)
        key = {}
        for given in entry.key.fields:
            field = one(table["key"], id=given.field_id)
            is_text = field["type"]["type"] == "string"
            key[field["name"]] = typed(
                field, given.exact.value.decode() if is_text else given.exact.value
            )
        assert len(key) == len(table["key"])
        return table, table["name"].partition(".")[2], key, pipe


def one(items, **wanted):
    (found,) = (item for item in items if wanted.items() <= item.items())
    return found


def fields_of(table, action=None):
    return [data | data["singleton"] for data in (*table["data"], *(action or {}).get("data", ()))]


def typed(field, value):
    if isinstance(value, bytes):
        assert len(value) == SIZES[field["type"]["type"]]
        return Sized(int.from_bytes(value, "big"), len(value))
    assert isinstance(value, bool) or value in field["type"]["choices"]
    return value


@pytest.fixture(params=["model", "published"])
def managed(request, chip):
    model = ChipQueues()
    if request.param == "model":
        yield TofinoManager("s1", model, CHIPS[chip]), model
        return
    server = Published(request.getfixturevalue("proto"), CHIPS[chip], model)
    with (
        served(server.read, server.write) as address,
        closing(BfRuntime("s1", address, 3, "p4price", CHIPS[chip].prefix)) as runtime,
    ):
        yield TofinoManager("s1", runtime, CHIPS[chip]), model


# A frame of 1514 bytes, with its FCS and bridged header, fills 20 cells of 80 or 9 of 176.
@pytest.mark.parametrize(("chip", "cells"), [(1, 20), (2, 9)])
def test_a_port_gets_its_rate_and_its_classes_their_weights_and_cells(managed, cells):
    manager, model = managed
    port, pipe, group = 2 * 128 + 21, 2, 5
    manager.shape(port, Shape(40e9, 1514_000, 1514))
    shaping = model.written["tm.port.sched_shaping", ALL_PIPES, port]
    assert (shaping["unit"], shaping["max_rate"]) == ("BPS", 40_000_000)  # in kbit/s
    assert model.written["tm.port.sched_cfg", ALL_PIPES, port] == {"max_rate_enable": True}
    assert model.written["tm.queue.buffer", pipe, group, 8]["pool_max_cells"] == 1000 * cells

    manager.share(port, [Share(2 / 3, 151_400), Share(1 / 3, 15_140, 0.01)])
    for queue, weight, frames in ((8, 1023, 100), (9, 512, 10)):
        assert model.written["tm.queue.sched_cfg", pipe, group, queue]["dwrr_weight"] == weight
        buffer = model.written["tm.queue.buffer", pipe, group, queue]
        assert (buffer["pool_max_cells"], buffer["dynamic_baf"]) == (frames * cells, "DISABLE")
    manager.share(port, [Share(1, 1514), Share(1e-6, 1514)])
    assert model.written["tm.queue.sched_cfg", pipe, group, 9]["dwrr_weight"] == 1

    model.drops = {(pipe, group, 9): 7, (0, 0, 0): 2**40}
    assert manager.overflows([port + 512, 0, port]) == [7, 2**40, 0]
    for rate in (100e9, None):
        manager.shape(port, Shape(rate, 1514_000, 1514))
        assert model.written["tm.port.sched_cfg", ALL_PIPES, port] == {"max_rate_enable": False}


@pytest.mark.parametrize(
    ("speed", "shape", "cause"),
    [
        ("BF_SPEED_NONE", Shape(1e9, 10**5, 1514), "port 4 has not been added"),
        ("BF_SPEED_10G", Shape(25e9, 10**5, 1514), "runs at 10Gbit"),
        ("BF_SPEED_100G", Shape(25e9, 10**7, 1514), "takes 132101 cells, and EG_APP_POOL_0 has"),
    ],
)
def test_a_port_that_cannot_be_as_asked_is_left_alone(speed, shape, cause):
    model = ChipQueues(speed)
    with pytest.raises(P4PriceError, match=cause):
        TofinoManager("s1", model, CHIPS[1]).shape(4, shape)
    assert not model.written


@pytest.mark.parametrize(("name", "programs"), [("$SHARED", []), ("switch", ["switch"])])
def test_the_name_that_an_empty_chip_lists_is_no_program(name, programs):
    reply = bfruntime_pb2.GetForwardingPipelineConfigResponse(config=[{"p4_name": name}])
    with (
        served(None, None, reply.SerializeToString()) as address,
        closing(BfRuntime("s1", address, 0, "p4price", "tf1")) as runtime,
    ):
        assert runtime.programs() == programs


def test_a_switch_without_the_table_or_the_service_is_named():
    # An ObjectId whose id is 0, which is how the server says that it has no such field.
    with served(lambda _: b"\x0a\x02\x2a\x00", None) as address:
        runtime = BfRuntime("s1", address, 0, "p4price", "tf2")
        with pytest.raises(P4PriceError, match=r"has no tf2\.tm\.port\.cfg pg_id. Is 'chip' right"):
            runtime.read("tm.port.cfg", [{"dev_port": Sized(0, 4)}], ["pg_id"])
    with closing(runtime), pytest.raises(P4PriceError, match=r"s1 \(BF Runtime at .* failed"):
        runtime.read("tm.port.cfg", [{"dev_port": Sized(0, 4)}], ["pg_id"])
