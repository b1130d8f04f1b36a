#include "datagram.h"

#include <errno.h>
#include <sys/socket.h>

#define PRICE_OPTION_BYTES 8
#define IPV4_UDP_BYTES 28
#define IPV6_UDP_BYTES 48

/* IPv4's option, and IPv6's whole hop-by-hop header, whose first two bytes the kernel fills. */
static const uint8_t IPV4_PRICE_OPTION[PRICE_OPTION_BYTES] = {0x1e, 0x08, 0x70, 0x34};
static const uint8_t IPV6_PRICE_OPTION[PRICE_OPTION_BYTES] = {0, 0, 0x3e, 0x04};

/* Ancillary data. A long hop-by-hop header comes after the rest, and its start is enough. */
struct notes {
    _Alignas(struct cmsghdr) uint8_t bytes[256];
};

static int is_ipv6(int socket) {
    int family = 0;
    getsockopt(socket, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof family});
    return family == AF_INET6;
}

static int set(int socket, int level, int name, int value) {
    return setsockopt(socket, level, name, &value, sizeof value);
}

static int traffic_class(int socket) {
    int value = 0, is_v6 = is_ipv6(socket);
    getsockopt(socket, is_v6 ? IPPROTO_IPV6 : IPPROTO_IP, is_v6 ? IPV6_TCLASS : IP_TOS, &value,
               &(socklen_t){sizeof value});
    return value;
}

/* An IPv6 socket may carry IPv4 too, so it gets the settings of both. */
static int set_traffic_class(int socket, int value) {
    int chosen_dscp = traffic_class(socket) & ~P4T_CE; /* by the socket's owner */
    if (chosen_dscp)
        value = chosen_dscp | (value & P4T_CE);
    /* Linux reads DSCP 000011 as RFC 1349's bits, and would move the socket to a lower band. */
    return set(socket, IPPROTO_IP, IP_TOS, value) || set(socket, SOL_SOCKET, SO_PRIORITY, 0) ||
           (is_ipv6(socket) && set(socket, IPPROTO_IPV6, IPV6_TCLASS, value));
}

int p4u_send_with_option(int socket, int is_on) {
    socklen_t bytes = is_on ? PRICE_OPTION_BYTES : 0;
    if (is_ipv6(socket))
        return setsockopt(socket, IPPROTO_IPV6, IPV6_HOPOPTS, IPV6_PRICE_OPTION, bytes);
    return setsockopt(socket, IPPROTO_IP, IP_OPTIONS, IPV4_PRICE_OPTION, bytes);
}

int p4u_prepare_to_send(int socket, const struct p4p_params *law, uint32_t *overhead) {
    int has_price = law->signal == P4P_SIGNAL_EXPLICIT;
    *overhead =
        (is_ipv6(socket) ? IPV6_UDP_BYTES : IPV4_UDP_BYTES) + has_price * PRICE_OPTION_BYTES;
    if (set_traffic_class(socket, p4t_data_tos(law)))
        return errno;
    /* IPv4 calls an option invalid if only the privilege for it is lacking. */
    if (has_price && (p4u_send_with_option(socket, 1) || p4u_send_with_option(socket, 0)))
        return errno == EINVAL ? EPERM : errno;
    return 0;
}

uint8_t p4u_dscp_of(int socket) {
    return (uint8_t)(traffic_class(socket) >> 2);
}

int p4u_send_with_ecn(int socket, uint8_t ecn) {
    return set_traffic_class(socket, ecn) ? errno : 0;
}

int p4u_send_with_bits(int socket, uint8_t tos_bits) {
    int tos = 0;
    if (getsockopt(socket, IPPROTO_IP, IP_TOS, &tos, &(socklen_t){sizeof tos}))
        return errno;
    if ((tos & P4T_FOUR_BITS_DSCP) != P4T_FOUR_BITS_DSCP)
        return 0; /* the application chose another DSCP */
    return set_traffic_class(socket, tos_bits | tos % (1 << P4T_BITS_SHIFT)) ? errno : 0;
}

int p4u_prepare_to_receive(int socket) {
    static const int ipv4[] = {IP_RECVTOS, IP_RECVOPTS, IP_PKTINFO};
    static const int ipv6[] = {IPV6_RECVTCLASS, IPV6_RECVHOPOPTS, IPV6_RECVPKTINFO};
    for (size_t i = 0; i < sizeof ipv4 / sizeof *ipv4; i++)
        if (set(socket, IPPROTO_IP, ipv4[i], 1) ||
            (is_ipv6(socket) && set(socket, IPPROTO_IPV6, ipv6[i], 1)))
            return errno;
    return set_traffic_class(socket, P4T_ECT1) ? errno : 0;
}

/* In both families the price is the second word. The first is known from byte `from` on. */
static void read_price(struct p4u_datagram *datagram, const uint8_t *data, size_t length,
                       const uint8_t *option, size_t from) {
    if (length >= PRICE_OPTION_BYTES && !memcmp(data + from, option + from, 4 - from)) {
        datagram->signals.has_price = 1;
        datagram->signals.price = p4t_get32(data + 4);
    }
}

static void read_ipv4_note(struct p4u_datagram *datagram, int type, const uint8_t *data,
                           size_t length) {
    struct in_pktinfo info;
    if (type == IP_TOS && length) {
        datagram->signals.tos = data[0];
    } else if (type == IP_RECVOPTS) {
        read_price(datagram, data, length, IPV4_PRICE_OPTION, 0);
    } else if (type == IP_PKTINFO && length >= sizeof info) {
        memcpy(&info, data, sizeof info);
        datagram->route.local_family = AF_INET;
        datagram->route.local.v4 = info.ipi_addr;
        /* The two differ for a group, where many would answer one. 0: it came before we asked. */
        if (info.ipi_spec_dst.s_addr && info.ipi_spec_dst.s_addr != info.ipi_addr.s_addr)
            datagram->length = 0;
    }
}

static void read_ipv6_note(struct p4u_datagram *datagram, int type, const uint8_t *data,
                           size_t length) {
    struct in6_pktinfo info;
    int traffic_class;
    if (type == IPV6_TCLASS && length >= sizeof traffic_class) {
        memcpy(&traffic_class, data, sizeof traffic_class);
        datagram->signals.tos = (uint8_t)traffic_class;
    } else if (type == IPV6_HOPOPTS) {
        read_price(datagram, data, length, IPV6_PRICE_OPTION, 2);
    } else if (type == IPV6_PKTINFO && length >= sizeof info) {
        memcpy(&info, data, sizeof info);
        if (IN6_IS_ADDR_V4MAPPED(&info.ipi6_addr))
            return; /* IP_PKTINFO says more */
        datagram->route.local_family = AF_INET6;
        datagram->route.local.v6 = info.ipi6_addr;
        if (IN6_IS_ADDR_MULTICAST(&info.ipi6_addr))
            datagram->length = 0;
    }
}

static void read_notes(struct p4u_datagram *datagram, struct msghdr *message) {
    for (struct cmsghdr *note = CMSG_FIRSTHDR(message); note; note = CMSG_NXTHDR(message, note)) {
        size_t length = note->cmsg_len - CMSG_LEN(0);
        if (note->cmsg_level == IPPROTO_IP)
            read_ipv4_note(datagram, note->cmsg_type, CMSG_DATA(note), length);
        else if (note->cmsg_level == IPPROTO_IPV6)
            read_ipv6_note(datagram, note->cmsg_type, CMSG_DATA(note), length);
    }
}

int p4u_receive(int socket, struct p4u_datagram batch[P4U_BATCH]) {
    struct mmsghdr messages[P4U_BATCH];
    struct iovec parts[P4U_BATCH];
    struct notes notes[P4U_BATCH];
    for (int i = 0; i < P4U_BATCH; i++) {
        memset(&batch[i], 0, offsetof(struct p4u_datagram, bytes));
        parts[i] = (struct iovec){batch[i].bytes, sizeof batch[i].bytes};
        messages[i].msg_hdr = (struct msghdr){.msg_name = &batch[i].route.peer,
                                              .msg_namelen = sizeof batch[i].route.peer,
                                              .msg_iov = &parts[i],
                                              .msg_iovlen = 1,
                                              .msg_control = &notes[i],
                                              .msg_controllen = sizeof notes[i]};
    }
    int count = recvmmsg(socket, messages, P4U_BATCH, MSG_DONTWAIT, NULL);
    if (count < 0)
        return errno == EAGAIN ? 0 : -errno;
    for (int i = 0; i < count; i++) {
        batch[i].length = messages[i].msg_hdr.msg_flags & MSG_TRUNC ? 0 : messages[i].msg_len;
        read_notes(&batch[i], &messages[i].msg_hdr);
    }
    return count;
}

static void add_note(struct msghdr *message, struct notes *notes, int level, int type,
                     const void *data, size_t length) {
    struct cmsghdr note = {.cmsg_len = CMSG_LEN(length), .cmsg_level = level, .cmsg_type = type};
    memset(notes, 0, CMSG_SPACE(length));
    memcpy(notes->bytes, &note, sizeof note);
    memcpy(notes->bytes + CMSG_LEN(0), data, length);
    message->msg_control = notes;
    message->msg_controllen = CMSG_SPACE(length);
}

static void address(struct msghdr *message, struct notes *notes, const struct p4u_route *route) {
    message->msg_name = (void *)&route->peer;
    message->msg_namelen = sizeof route->peer;
    if (route->local_family == AF_INET) {
        struct in_pktinfo info = {.ipi_spec_dst = route->local.v4};
        add_note(message, notes, IPPROTO_IP, IP_PKTINFO, &info, sizeof info);
    } else if (route->local_family == AF_INET6) {
        struct in6_pktinfo info = {.ipi6_addr = route->local.v6};
        add_note(message, notes, IPPROTO_IPV6, IPV6_PKTINFO, &info, sizeof info);
    }
}

int p4u_send(int socket, const struct p4u_route *route, const uint8_t *header, size_t header_bytes,
             const uint8_t *payload, size_t payload_bytes) {
    struct iovec parts[] = {{(void *)header, header_bytes}, {(void *)payload, payload_bytes}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = payload_bytes ? 2 : 1};
    struct notes notes;
    if (route)
        address(&message, &notes, route);
    return sendmsg(socket, &message, MSG_DONTWAIT) < 0 ? errno : 0;
}

int p4u_send_header(int socket, const struct p4u_route *route, const struct p4t_header *header) {
    uint8_t bytes[P4T_ACK_BYTES];
    return p4u_send(socket, route, bytes, p4t_encode(header, bytes), NULL, 0);
}

/* Nothing answers a CLOSE, so it is sent twice. */
void p4u_send_close(int socket, const struct p4u_route *route, uint32_t token) {
    for (int i = 0; i < 2; i++)
        p4u_send_header(socket, route, &(struct p4t_header){.type = P4T_CLOSE, .token = token});
}

int p4u_send_digest(int socket, const struct p4u_route *route, const struct p4t_header *header,
                    const uint8_t digest[P4T_DIGEST_BYTES]) {
    uint8_t bytes[P4T_ACK_BYTES];
    return p4u_send(socket, route, bytes, p4t_encode(header, bytes), digest, P4T_DIGEST_BYTES);
}

int p4u_read_digest(const struct p4u_datagram *datagram, uint8_t digest[P4T_DIGEST_BYTES]) {
    if (datagram->length < P4T_HEADER_BYTES + P4T_DIGEST_BYTES)
        return 0;
    memcpy(digest, datagram->bytes + P4T_HEADER_BYTES, P4T_DIGEST_BYTES);
    return 1;
}
