"""Nothing that a file did not put on a switch is replaced, unless the user asks."""

import json
import shutil

import pytest

from p4price.base.resources import resource
from p4price.connect import connect, watch
from p4price.control.controller import SwitchController
from p4price.errors import P4PriceError
from p4price.pipeline import Pipeline, load_pipeline
from p4price.service import Controller
from p4price.settings import SwitchSettings, load_network
from p4price.switch import Change, Entry, Prefix, Shape, Update
from p4price.targets.traffic.builtin import BuiltinManager
from support.operating import VQ, network_text, switch_entry
from support.softswitch import COMPILED

RELAY = Pipeline(COMPILED / "relay.json", COMPILED / "relay.p4info.txtpb")
ROUTE = Entry("ipv4_routes", (Prefix(10 << 24, 8),), "forward", (1,))


def insert(client, entry):
    client.write([Update(Change.INSERT, entry)])


def second_file(site, **changes):
    path = site.path.with_name("second.yaml")
    path.write_text(network_text(s1=switch_entry(site.address) | changes))
    return path


def test_another_program_stays_unless_the_user_asks(site):
    wire = Entry("wire", (1,), "forward", (2,))
    with site.by_hand(RELAY) as client:
        client.load_pipeline()
        insert(client, wire)
    with pytest.raises(P4PriceError, match=r"runs another program.*--replace"):
        site.configure()
    with pytest.raises(P4PriceError, match="runs another program"), connect(site.settings, "s1"):
        pass
    with site.by_hand(RELAY) as client:
        assert client.read_entries("wire") == [wire]
    with site.control(replace=True):
        assert len(site.installed("wires")) == 2


@pytest.mark.parametrize(
    ("changes", "loss"),
    [
        ({"wires": []}, "the wire from port 1 to 2"),
        ({"ports": {}}, r"port 2 \(10Mbit/s"),
        ({"ports": {2: {"rate": "10Mbit", "queue": VQ | {"limit": 5}}}}, "vq with limit 20"),
    ],
)
def test_a_second_file_does_not_undo_the_first(site, changes, loss):
    site.configure()
    before = site.installed("wires"), site.installed()
    with pytest.raises(P4PriceError, match=rf"configured from .*network\.yaml.*{loss}"):
        site.configure(second_file(site, **changes))
    assert (site.installed("wires"), site.installed()) == before
    site.await_vacancy()
    with Controller(second_file(site, **changes), replace=True):
        assert (site.installed("wires"), site.installed()) != before


def test_a_file_may_be_edited_copied_and_reached_by_a_link(site):
    site.configure()
    site.configure(shutil.copy(site.path, site.path.with_name("copy.yaml")))
    site.save(wires=[])
    link = site.path.with_name("link.yaml")
    link.symlink_to(site.path)
    site.configure(link)
    assert site.installed("wires") == []
    site.save(ports={})
    with connect(load_network(site.path).switches["s1"], "s1"):
        assert (len(site.installed("wires")), site.installed()) == (2, [])


def test_a_copy_neither_undoes_a_live_change_nor_takes_the_switch_over(site):
    copy = shutil.copy(site.path, site.path.with_name("copy.yaml"))
    site.configure()
    site.configure(copy)
    assert "network.yaml, and now follows this file" in site.log.wait_for("was configured from")
    with site.control() as controller:
        controller.set("s1", 2, limit=7)
    site.await_vacancy()
    with pytest.raises(P4PriceError, match=r"configured from .*network\.yaml.*vq with limit 7"):
        site.configure(copy)

    site.await_vacancy()
    with site.control() as controller:
        controller.set("s1", 2, limit=20)
    site.await_vacancy()
    site.configure(copy)
    copy.write_text(network_text(s1=switch_entry(site.address, wires=[])))
    with pytest.raises(P4PriceError, match=r"configured from .*network\.yaml.*the wire"):
        site.configure(copy)


def test_settings_made_in_python_do_not_undo_a_file(site):
    site.configure()
    empty = SwitchSettings(address=site.address)
    with pytest.raises(P4PriceError, match="would lose the wire"), connect(empty, "s1"):
        pass


def test_a_standby_says_at_once_that_it_could_not_take_over(site):
    with site.control(), Controller(second_file(site, wires=[]), standby=True, say=site.log):
        assert "would not take over" in "".join(site.log)


def test_what_was_written_by_hand_stays(site):
    site.configure()
    with site.by_hand() as client:
        insert(client, ROUTE)
        BuiltinManager(client).shape(1, Shape(3e6, 30_000, 1514))
    with site.control() as controller:
        assert site.installed("ipv4_routes") == [ROUTE]
        assert {port["port"]: port["rate_mbps"] for port in status(site)} == {1: 3, 2: 10}
        site.log.wait_for("keeps what was written by hand: the route to 10.0.0.0/8")

        clashing = second_file(site, routes=[{"prefix": "10.0.0.0/8", "port": 2}])
        with pytest.raises(P4PriceError, match="would lose what was written by hand"):
            controller.reload(load_network(clashing))

        site.save(routes=[{"prefix": "10.0.0.0/8", "port": 1}])
        site.log.wait_for("reloaded, 0 entries written")
        site.save()
        site.log.wait_for("reloaded, 1 entries written")
        assert site.installed("ipv4_routes") == []


def status(site):
    return json.loads(site.command("status", "--json", "--over", "0.01"))


@pytest.fixture
def older(site):
    """As the first release left it: another build under its cookie, and no record."""
    ours, path = load_pipeline(), site.path.with_name("older.json")
    path.write_text(json.dumps(json.loads(ours.json_path.read_text()) | {"release": 1}))
    with site.by_hand(Pipeline(path, ours.p4info_path)) as client:
        client.load_pipeline()
        SwitchController(site.settings, client, BuiltinManager(client)).configure()


@pytest.mark.usefixtures("older")
def test_an_older_pipeline_is_upgraded_unless_that_loses_something(site):
    with pytest.raises(P4PriceError, match="did not put there: the wire from port 1 to 2"):
        site.configure(second_file(site, wires=[]))
    site.await_vacancy()
    site.save(VQ | {"limit": 5})
    site.configure()
    with watch(site.settings, "s1") as client:
        assert client.has_pipeline()
    assert len(site.installed("wires")) == 2


def test_a_users_build_of_our_pipeline_is_not_taken_for_an_older_one(site):
    ours, path = load_pipeline(), site.path.with_name("mine.json")
    program = json.loads(ours.json_path.read_text())
    path.write_text(json.dumps(program | {"edit": 1}))
    site.save(program={"p4info": str(ours.p4info_path), "json": str(path)}, wires=[], ports={})
    site.configure()
    path.write_text(json.dumps(program | {"edit": 2}))
    for network in (site.path, second_file(site)):
        with pytest.raises(P4PriceError, match=r"differs from .* in its edit.*--replace"):
            site.configure(network)


def test_a_recompiled_action_is_found_and_a_moved_line_is_not(site):
    folder = shutil.copytree(resource("p4src/examples/compiled"), site.path.parent / "mine")
    files = {"p4info": "mine/l2_switch.p4info.txtpb", "json": "mine/l2_switch.json"}
    site.save(program=files, wires=[])
    site.settings = load_network(site.path).switches["s1"]
    site.configure()
    station = Entry("Switching.stations", (1,), "Switching.forward", (2,))
    with site.by_hand(Pipeline(*(site.path.parent / files[k] for k in ("json", "p4info")))) as hand:
        insert(hand, station)

    program = json.loads((folder / "l2_switch.json").read_text())
    forward = next(one for one in program["actions"] if one["name"] == "Switching.forward")
    forward["primitives"][0]["source_info"] = {"line": 99}
    (folder / "l2_switch.json").write_text(json.dumps(program))
    with site.control():
        forward["primitives"][0]["parameters"][1] = {"type": "hexstr", "value": "0x0001"}
        (folder / "l2_switch.json").write_text(json.dumps(program))
    site.await_vacancy()

    difference = "l2_switch.json in the action Switching.forward"
    with pytest.raises(P4PriceError, match=difference):
        site.configure()
    assert difference in status(site)[0]["notes"][0]
    assert site.installed("Switching.stations") == [station]
