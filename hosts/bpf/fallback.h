/* The law that a connection can run, and why that is not the one that was asked for. */
#ifndef P4P_FALLBACK_H
#define P4P_FALLBACK_H

#include "connection.h"

/* p4price_hosts/tcp/fallbacks.py puts each in words. */
enum fallback {
    FALLBACK_NONE,
    FALLBACK_NO_ECN,
    FALLBACK_SYN_RESENT,
    FALLBACK_ECN_REMOVED,
    FALLBACK_CLASSIC_PEER,
    FALLBACK_NO_LOAD_CODE,
    FALLBACK_PEER_LEFT,
    FALLBACK_SIGNED,
    FALLBACK_OWN_ALGORITHM,
    FALLBACKS,
};

/* The law asked for, or the one that this feedback can drive in its place. */
P4P_INLINE uint32_t law_for(const struct connection *connection, enum feedback feedback) {
    uint32_t law = connection->params.law;
    /* Only a peer of ours echoes MCP's code. */
    if (feedback == FEEDBACK_NONE || (law == P4P_LAW_MCP && !connection->peer_is_ours))
        return P4P_LAW_RENO;
    return feedback == FEEDBACK_CLASSIC && p4p_needs_each_mark(law) ? P4P_LAW_RM : law;
}

P4P_INLINE enum fallback fallback_of(struct tcp_sock *tp, const struct connection *connection) {
    enum feedback feedback = feedback_of(tp, connection);
    if (connection->has_own_algorithm)
        return FALLBACK_OWN_ALGORITHM;
    if (law_for(connection, feedback) == connection->params.law)
        return FALLBACK_NONE;
    if (feedback == FEEDBACK_NONE && connection->syn_was_resent)
        return FALLBACK_SYN_RESENT;
    if (feedback == FEEDBACK_NONE)
        return connection->peer_is_ours || ecn_mode(tp) ? FALLBACK_ECN_REMOVED : FALLBACK_NO_ECN;
    if (signs_options(tp))
        return FALLBACK_SIGNED;
    if (connection->peer_has_left)
        return FALLBACK_PEER_LEFT;
    return connection->params.law == P4P_LAW_MCP ? FALLBACK_NO_LOAD_CODE : FALLBACK_CLASSIC_PEER;
}

/* The program has chosen another algorithm. That ends our echo, which the peer must be told. */
P4P_INLINE void give_way(struct connection *connection) {
    if (connection->peer_is_ours)
        connection->owed = new_option(GOODBYE);
    connection->peer_is_ours = 0;
    connection->has_own_algorithm = 1;
    connection->fallback = FALLBACK_OWN_ALGORITHM;
    connection->window = 0;
}

#endif
