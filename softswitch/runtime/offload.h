/* Does the work that a host left to its network card. A veth does none of it, so its frames come
 * with unfinished checksums, as 64 KB bursts, and with the VLAN tag held aside. */
#pragma once

#include <linux/virtio_net.h>
#include <stdbool.h>

#include "line.h"

struct received {
    struct virtio_net_hdr offloads;
    const uint8_t *data;
    uint32_t length;
    uint32_t vlan_tag; /* TPID and TCI, or 0 */
    uint64_t time;
};

/* Appends the frames that would have been on a wire. False if they cannot all be made. */
bool offload_finish(const struct received *packet, struct fifo *frames);
