// MCP's router (Podlesny, "Networking Mechanisms for Delay-Sensitive Applications", 3.2). A
// period's load is the work that arrived in it, plus the least backlog that it saw, over its length.
#ifndef P4PRICE_MCP_P4
#define P4PRICE_MCP_P4

#include "../../shared/constants.p4"
#include "window.p4"

// The periods, this one included, in which the link still passes on a request for fairness.
@name(".mcp.fairing_for") register<bit<8>, queue_t>(QUEUES) mcp_fairing_for;

// The thresholds are the µs of work in a period at which codes 1, 2 and 3 begin.
header mcp_work_h {
    micros_t moderate;
    micros_t high;
    micros_t overload;
    bit<48>  arrived;  // as work_t, with room for an overload
    micros_t least_backlog;
    micros_t last_backlog;
    bit<48>  load;
    bit<8>   fairing_for;
}

control LoadCode(in queue_t queue, in arrival_h arrival, inout bit<8> load_code) {
    Window() periods;
    register<bit<48>, queue_t>(QUEUES) arrived;
    register<micros_t, queue_t>(QUEUES) least_backlog;
    register<micros_t, queue_t>(QUEUES) empty_in;  // from the period's start until it is empty
    register<bit<8>, queue_t>(QUEUES) code;

    window_h period;
    mcp_work_h now;

    @id(0x26) @name(".code_load")
    action code_load(micros_t window, micros_t moderate, micros_t high, micros_t overload) {
        period = { window, 0, 0, 0 };
        now = { moderate, high, overload, 0, 0, 0, 0, 0 };
    }

    @id(0x26) @name(".load_codes")
    table settings {
        key = { queue : exact @name("queue"); }
        actions = { code_load; }
        const default_action = code_load(0, 1, 1, 1);
        size = PORTS;
    }

    apply {
        period.setValid();
        now.setValid();
        settings.apply();
        periods.apply(queue, arrival.time, period);
        arrived.read(now.arrived, queue);
        least_backlog.read(now.least_backlog, queue);
        code.read(load_code, queue);

        if (period.ended != 0) {
            // A backlog is least just before an arrival, or at the period's end.
            empty_in.read(now.last_backlog, queue);
            now.last_backlog = now.last_backlog |-| period.length;
            if (period.ended == 2) {
                now.load = (bit<48>)arrival.wait;
            } else if (now.last_backlog < now.least_backlog) {
                now.load = (now.arrived >> 16) + (bit<48>)now.last_backlog;
            } else {
                now.load = (now.arrived >> 16) + (bit<48>)now.least_backlog;
            }
            if (now.load >= (bit<48>)now.overload) {
                load_code = 3;
            } else if (now.load >= (bit<48>)now.high) {
                load_code = 2;
            } else if (now.load >= (bit<48>)now.moderate) {
                load_code = 1;
            } else {
                load_code = 0;
            }
            code.write(queue, load_code);
            mcp_fairing_for.read(now.fairing_for, queue);
            mcp_fairing_for.write(queue, now.fairing_for |-| period.ended);
            now.arrived = 0;
        }
        if (period.ended != 0 || arrival.wait < now.least_backlog) {
            least_backlog.write(queue, arrival.wait);
        }
        arrived.write(queue, now.arrived |+| (bit<48>)arrival.work);
        empty_in.write(queue, (micros_t)period.elapsed + arrival.backlog);
    }
}

header mcp_bits_work_h {
    bit<8> fairing_for;
}

// Only a request from a flow's own sender has the this-path bit. So a fairing bit that a link has
// passed on starts no fairing at the links after it.
control McpBits(in queue_t queue, in bit<2> load_code, inout bit<6> dscp) {
    const bit<6> REQUEST = MCP_FAIRING | MCP_THIS_PATH;

    apply {
        mcp_bits_work_h now;
        now.setValid();
        if (load_code > dscp[3:2]) {
            dscp[3:2] = load_code;
        }
        if (dscp & REQUEST == REQUEST) {
            mcp_fairing_for.write(queue, 2);
        }
        mcp_fairing_for.read(now.fairing_for, queue);
        if (now.fairing_for != 0 && dscp & MCP_CODE != 0 && dscp & MCP_CODE != MCP_CODE) {
            dscp = dscp | MCP_FAIRING;
        }
    }
}

#endif
