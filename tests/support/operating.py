"""A built-in switch in this process, a network file for it, and its controller."""

import json
import socket
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

from prometheus_client.parser import text_string_to_metric_families
from typer.testing import CliRunner

from p4price.cli import build_app
from p4price.connect import watch
from p4price.pipeline import load_pipeline
from p4price.service import Controller
from p4price.settings import load_network
from p4price.targets.p4runtime.client import Client
from p4price_switch.forwarder import Link, LocalPort
from p4price_switch.server import running_switch
from support.waiting import eventually

# It needs no table of chances, which would take a second to write.
VQ = {"law": "vq", "limit": 20}


@contextmanager
def switch_with_ports(**options):
    """Its address, and its ports 1 and 2."""
    with ExitStack() as stack:
        ports = {number: stack.enter_context(closing(LocalPort())) for number in (1, 2)}
        links = {number: Link(port) for number, port in ports.items()}
        yield stack.enter_context(running_switch(links, **options)), ports


@contextmanager
def dead_address():
    """Held, so that nothing else can listen there."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def switch_entry(address, queue=VQ, **more):
    port = {"rate": "10Mbit", "queue": queue}
    return {"address": address, "wires": [[1, 2]], "ports": {2: port}, **more}


def network_text(**switches):
    return json.dumps({"switches": switches}, indent=1)


class Log(list):
    """Stands in for `say`."""

    __call__ = list.append

    def wait_for(self, text):
        """The first line with that text. It is taken out, with all before it."""
        index = eventually(lambda: [n for n, line in enumerate(self) if text in line])[0]
        line = self[index]
        del self[: index + 1]
        return line


class Site:
    def __init__(self, folder, address, ports):
        self.address, self.ports, self.log = address, ports, Log()
        self.path = folder / "network.yaml"
        self.save()
        self.settings = load_network(self.path).switches["s1"]

    def save(self, *queue, **more):
        self.path.write_text(network_text(s1=switch_entry(self.address, *queue, **more)))

    def control(self, **options):
        return Controller(self.path, **{"say": self.log, **options})

    def configure(self, path=None):
        """Runs a controller until the switch has its settings, and has seen it go."""
        with Controller(path or self.path, say=self.log):
            pass
        self.await_vacancy()

    def await_vacancy(self):
        with watch(self.settings, "s1") as client:
            client.stand_by()
            eventually(lambda: client.bid.is_vacant)

    @contextmanager
    def by_hand(self, pipeline=None):
        """Another client of the switch, as its primary."""
        with closing(Client("s1", self.address, 1, pipeline or load_pipeline())) as client:
            client.become_primary()
            yield client
        self.await_vacancy()

    def installed(self, table="virtual_queues"):
        with watch(self.settings, "s1") as client:
            return client.read_entries(table)

    def command(self, name, *words):
        result = CliRunner().invoke(
            build_app(), [name, str(self.path), *words], catch_exceptions=False
        )
        return result.output


def scrape(url):
    connection = HTTPConnection(urlsplit(url).netloc)
    connection.request("GET", "/metrics")
    families = text_string_to_metric_families(connection.getresponse().read().decode())
    connection.close()
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }
