"""What this machine must have for the eBPF sender."""

import os
import platform
import re
from pathlib import Path

from p4price.base.buildcache import missing_tool
from p4price.errors import UnavailableError
from p4price_hosts.tcp import libbpf

_KERNEL_TYPES = Path("/sys/kernel/btf/vmlinux")
_OLDEST_KERNEL = (6, 0)  # the first to let an eBPF congestion control set the pacing rate
# Linux 6.18 has this setting, but refuses a `tcp_ecn` above 2.
_ACCURATE_ECN_SETTING = Path("/proc/sys/net/ipv4/tcp_ecn_option")
_FIRST_WITH_ACCURATE_ECN = (7, 0)


def has_accurate_ecn() -> bool:
    """Whether the kernel has AccECN (RFC 9768), which `net.ipv4.tcp_ecn=3` then asks for."""
    return _kernel() >= _FIRST_WITH_ACCURATE_ECN and _ACCURATE_ECN_SETTING.exists()


def has_struct_ops_links() -> bool:
    return b"\0bpf_struct_ops_link\0" in _KERNEL_TYPES.read_bytes()


def unavailable() -> str | None:
    """Why the sender cannot be loaded here, as far as can be told without loading it."""
    if platform.system() != "Linux":
        return "the eBPF sender needs Linux"
    if _kernel() < _OLDEST_KERNEL:
        release = platform.release()
        return f"the eBPF sender needs Linux 6.0 or later to pace its packets; this is {release}"
    if not _KERNEL_TYPES.exists():
        return f"the eBPF sender needs {_KERNEL_TYPES}: use a kernel with CONFIG_DEBUG_INFO_BTF"
    if reason := missing_tool("clang", package="clang") or missing_tool("cc", package="gcc"):
        return reason
    if not any(Path(root, "include/bpf/bpf_helpers.h").exists() for root in ("/usr", "/usr/local")):
        return "libbpf's headers are not installed: sudo apt-get install libbpf-dev"
    try:
        libbpf.library()
    except UnavailableError as error:
        return str(error)
    if os.geteuid() != 0:
        return "loading the eBPF sender needs root"
    return _cannot_use_bpf()


def _kernel() -> tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"\d+", platform.release())[:2])


def _cannot_use_bpf() -> str | None:
    try:
        libbpf.call("bpf_map_get_fd_by_id", 0)  # no map has this id
    except FileNotFoundError:
        return None
    except OSError as error:
        return (
            f"the kernel refuses eBPF to this process ({os.strerror(error.errno or 0)}): "
            "it needs the host's real root, which a user namespace or a plain container lacks"
        )
    return None
