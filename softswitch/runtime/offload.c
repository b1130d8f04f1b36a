#include "offload.h"

#include <linux/if_ether.h>
#include <netinet/in.h>
#include <string.h>

#include "hashes.h"

#define GSO_UDP_L4 5 /* older kernel headers lack it */
#define VLAN_TAG_BYTES 4
#define TCP_FIN 0x01
#define TCP_PSH 0x08
#define TCP_CWR 0x80

/* Offsets of the headers that differ from one segment to the next. */
struct headers {
    uint32_t ip, transport, payload;
    bool ipv4, tcp;
};

static uint16_t get16(const uint8_t *at) {
    return (uint16_t)load_piece(at, 2);
}

static void put16(uint8_t *at, uint32_t value) {
    store_piece(at, 2, value);
}

/* Starts a frame with the packet's first `copied` bytes, leaving room in front for a VLAN tag. */
static struct frame *start_frame(const struct received *packet, uint32_t copied, uint32_t length) {
    struct frame *frame = frame_new(VLAN_TAG_BYTES + length, packet->time);
    if (frame) {
        frame->data += VLAN_TAG_BYTES;
        frame->length = length;
        memcpy(frame->data, packet->data, copied);
    }
    return frame;
}

static void end_frame(const struct received *packet, struct frame *frame, struct fifo *frames) {
    const struct virtio_net_hdr *offloads = &packet->offloads;
    if (offloads->flags & VIRTIO_NET_HDR_F_NEEDS_CSUM) {
        /* The field already holds the sum of the pseudo-header. */
        uint8_t *start = frame->data + offloads->csum_start;
        uint16_t checksum = ~fold_sum(sum_words(start, frame->length - offloads->csum_start));
        bool udp = offloads->csum_offset == 6; /* where zero means "no checksum" */
        put16(start + offloads->csum_offset, udp && checksum == 0 ? 0xffff : checksum);
    }
    if (packet->vlan_tag) {
        frame->data = memmove(frame->storage, frame->data, 2 * ETH_ALEN);
        frame->length += VLAN_TAG_BYTES;
        store_piece(frame->data + 2 * ETH_ALEN, 4, packet->vlan_tag);
    }
    fifo_push(frames, frame);
}

/* False unless TCP or UDP comes straight after the outermost IP header: tunnels are not split. */
static bool find_headers(const struct received *packet, struct headers *found) {
    const uint8_t *data = packet->data;
    uint32_t transport = packet->offloads.csum_start, ip = ETH_HLEN;
    uint16_t type = get16(data + ip - 2);
    while ((type == ETH_P_8021Q || type == ETH_P_8021AD) && ip + VLAN_TAG_BYTES < transport) {
        ip += VLAN_TAG_BYTES;
        type = get16(data + ip - 2);
    }
    uint32_t end;
    uint8_t protocol;
    if (type == ETH_P_IP && ip + 20 <= transport) {
        protocol = data[ip + 9];
        end = ip + 4 * (data[ip] & 0xf);
    } else if (type == ETH_P_IPV6 && ip + 40 <= transport) {
        protocol = data[ip + 6];
        for (end = ip + 40; end + 8 <= transport; end += 8 * (data[end + 1] + 1)) {
            if (protocol != IPPROTO_HOPOPTS && protocol != IPPROTO_ROUTING &&
                protocol != IPPROTO_DSTOPTS)
                break;
            protocol = data[end];
        }
    } else {
        return false;
    }
    uint8_t kind = packet->offloads.gso_type & ~VIRTIO_NET_HDR_GSO_ECN;
    bool tcp = kind == VIRTIO_NET_HDR_GSO_TCPV4 || kind == VIRTIO_NET_HDR_GSO_TCPV6;
    uint32_t least = transport + (tcp ? 20 : 8);
    if (end != transport || least > packet->length)
        return false;
    if (tcp ? protocol != IPPROTO_TCP : kind != GSO_UDP_L4 || protocol != IPPROTO_UDP)
        return false;
    uint32_t payload = tcp ? transport + 4 * (data[transport + 12] >> 4) : least;
    *found = (struct headers){ip, transport, payload, .ipv4 = type == ETH_P_IP, .tcp = tcp};
    return least <= payload && payload < packet->length &&
           packet->offloads.csum_offset == (tcp ? 16 : 6);
}

/* Turns a copy of the burst's headers into those of the segment `offset` bytes into its payload. */
static void fix_segment(const struct received *packet, const struct headers *at, uint32_t offset,
                        struct frame *frame) {
    uint8_t *ip = frame->data + at->ip, *transport = frame->data + at->transport;
    if (at->ipv4) {
        put16(ip + 2, frame->length - at->ip);
        put16(ip + 4, get16(ip + 4) + offset / packet->offloads.gso_size);
        put16(ip + 10, 0);
        put16(ip + 10, ~fold_sum(sum_words(ip, at->transport - at->ip)));
    } else {
        put16(ip + 4, frame->length - at->ip - 40);
    }
    if (at->tcp) {
        store_piece(transport + 4, 4, load_piece(transport + 4, 4) + offset);
        if (offset + frame->length < packet->length)
            transport[13] &= ~(TCP_FIN | TCP_PSH);
        /* Without this flag the bit belongs to Accurate ECN's counter, and must be repeated. */
        if (offset > 0 && packet->offloads.gso_type & VIRTIO_NET_HDR_GSO_ECN)
            transport[13] &= ~TCP_CWR;
    } else {
        put16(transport + 4, frame->length - at->transport);
    }
    /* The pseudo-header's sum counts the whole burst: take off what this segment lacks. */
    uint8_t *checksum = transport + packet->offloads.csum_offset;
    uint16_t excess = fold_sum(packet->length - frame->length);
    put16(checksum, fold_sum(get16(checksum) + (uint16_t)~excess));
}

static bool segment(const struct received *packet, struct fifo *frames) {
    struct headers at;
    uint32_t step = packet->offloads.gso_size;
    if (step == 0 || !find_headers(packet, &at))
        return false;
    uint32_t total = packet->length - at.payload;
    for (uint32_t offset = 0; offset < total; offset += step) {
        uint32_t size = (uint32_t)earlier(step, total - offset);
        struct frame *frame = start_frame(packet, at.payload, at.payload + size);
        if (!frame)
            return false;
        memcpy(frame->data + at.payload, packet->data + at.payload + offset, size);
        fix_segment(packet, &at, offset, frame);
        end_frame(packet, frame, frames);
    }
    return true;
}

bool offload_finish(const struct received *packet, struct fifo *frames) {
    const struct virtio_net_hdr *offloads = &packet->offloads;
    bool partial = offloads->flags & VIRTIO_NET_HDR_F_NEEDS_CSUM;
    if (partial && offloads->csum_start + offloads->csum_offset + 2u > packet->length)
        return false;
    if ((partial || packet->vlan_tag) && packet->length < ETH_HLEN)
        return false;
    if (offloads->gso_type != VIRTIO_NET_HDR_GSO_NONE)
        return partial && segment(packet, frames);
    struct frame *frame = start_frame(packet, packet->length, packet->length);
    if (frame)
        end_frame(packet, frame, frames);
    return frame != NULL;
}
