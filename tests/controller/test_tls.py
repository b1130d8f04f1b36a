"""Mutual TLS between the controller and the built-in target."""

import shutil
import subprocess

import pytest

from p4price.connect import claim, watch
from p4price.errors import InputError, P4PriceError
from p4price.service import Controller
from p4price.settings import load_network
from support.operating import network_text, switch_entry
from support.softswitch import SWITCH, started

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not on PATH")

OURS = {"ca": "ca.pem", "cert": "controller.pem", "key": "controller.key"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    def openssl(words):
        subprocess.run(["openssl", *words.split()], cwd=folder, check=True, capture_output=True)

    folder = tmp_path_factory.mktemp("tls")
    signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE"
    for name, options in {
        "ca": "",
        "other": "",
        "controller": signed,
        "switch": f"{signed} -addext subjectAltName=IP:127.0.0.1,DNS:s1.test",
    }.items():
        key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        openssl(f"req -x509 {key} -keyout {name}.key -out {name}.pem -subj /CN={name} {options}")
    openssl("pkey -in controller.key -aes128 -passout pass:test -out locked.key")
    return folder


@pytest.fixture(scope="module")
def network(folder):
    files = {"cert": "switch.pem", "key": "switch.key", "cacert": "ca.pem"}
    flags = [f"--grpc-server-{flag}={folder / name}" for flag, name in files.items()]
    with started([*SWITCH, "--grpc-server-addr", "127.0.0.1:0", *flags]) as (_, line):

        def network(tls):
            entry = switch_entry(line.removeprefix("listening on "), tls=tls) | {"ports": {}}
            (folder / "network.yaml").write_text(network_text(s1=entry))
            return load_network(folder / "network.yaml")

        yield network


def test_a_controller_with_a_signed_certificate_is_served(network):
    with claim(network(OURS).switches["s1"], "s1") as connection:
        assert connection.configure() > 0
    with watch(network(OURS | {"server_name": "s1.test"}).switches["s1"], "s1") as client:
        assert client.has_pipeline()


@pytest.mark.parametrize(
    "tls",
    [
        None,
        {"ca": "ca.pem"},
        OURS | {"cert": "other.pem", "key": "other.key"},
        OURS | {"ca": "other.pem"},
        OURS | {"server_name": "s2.test"},
    ],
    ids=["plain", "no certificate", "another's certificate", "another authority", "another name"],
)
def test_all_others_are_told_to_look_at_tls(network, tls):
    with pytest.raises(P4PriceError, match="'tls'"), watch(network(tls).switches["s1"], "s1", 0.3):
        pass


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ca": "absent.pem"}, "absent.pem: cannot be read"),
        ({"ca": "ca.key"}, "not a certificate"),
        ({"key": "other.key"}, "not the private key of .*controller.pem"),
        ({"key": "locked.key"}, "encrypted key"),
        ({"key": None}, "give 'cert' and 'key' together"),
    ],
)
def test_a_wrong_file_is_named(network, change, message):
    with pytest.raises(InputError, match=message):
        Controller(network(OURS | change))


def test_the_switch_will_not_check_clients_without_a_certificate_of_its_own(folder):
    flags = ["--grpc-server-addr", "127.0.0.1:0", f"--grpc-server-cacert={folder / 'ca.pem'}"]
    done = subprocess.run([*SWITCH, *flags], capture_output=True, text=True, timeout=60)
    assert (done.returncode, "--grpc-server-cert" in done.stderr) == (2, True)


@pytest.mark.root
def test_tls_that_checks_no_client_keeps_to_loopback(folder):
    flags = [f"--grpc-server-{k}={folder}/switch.{v}" for k, v in (("cert", "pem"), ("key", "key"))]
    command = ["unshare", "--net", *SWITCH, "--grpc-server-addr", "0.0.0.0:9559", *flags]
    with started(command) as (process, line):
        assert line == ""
        assert process.wait(10) == 2
    with started([*command, f"--grpc-server-cacert={folder / 'ca.pem'}"]) as (_, line):
        assert line == "listening on 0.0.0.0:9559"
