"""The kernel's TCP: builds, loads and installs the eBPF of hosts/bpf, and prepares sockets."""
