/* The switch without sockets or a clock, for rig.py. */
#include <stdlib.h>
#include <string.h>

#include "fabric.h"
#include "offload.h"
#include "rig.h"

struct fabric *rig_new(struct p4sw_pipeline *pipeline, unsigned queue_count) {
    struct fabric *fabric = calloc(1, sizeof *fabric);
    fabric->queue_count = queue_count;
    fabric_set_pipeline(fabric, pipeline);
    return fabric;
}

void rig_free(struct fabric *fabric) {
    fabric_clear(fabric);
    free(fabric);
}

void rig_add(struct fabric *fabric, uint16_t number, uint64_t delay_ns, double in_rate,
             double out_rate, uint64_t buffer_bytes) {
    struct port *port = fabric_add_port(fabric, number);
    line_init(&port->in, delay_ns, in_rate, buffer_bytes);
    line_init(&port->out, delay_ns, 0, 0);
    transmitter_set_rate(&port->transmitter, out_rate);
    scheduler_init(&port->scheduler, buffer_bytes);
}

void rig_share(struct fabric *fabric, uint16_t number, const struct share *shares, unsigned count) {
    port_divide(fabric->by_number[number], shares, count);
}

void rig_charge(struct fabric *fabric, uint16_t number, uint32_t added_bytes,
                uint32_t min_frame_bytes, bool is_ptm) {
    fabric->by_number[number]->overhead = (struct overhead){added_bytes, min_frame_bytes, is_ptm};
}

bool rig_put(struct fabric *fabric, uint16_t number, uint64_t time, const uint8_t *data,
             uint32_t length, const void *offloads, uint32_t vlan_tag) {
    struct received packet = {.data = data, .length = length, .vlan_tag = vlan_tag, .time = time};
    memcpy(&packet.offloads, offloads, sizeof packet.offloads);
    struct fifo frames = {0};
    bool usable = offload_finish(&packet, &frames);
    while (frames.head)
        line_push(&fabric->by_number[number]->in, fifo_pop(&frames));
    return usable;
}

uint32_t rig_take(struct fabric *fabric, uint16_t number, uint64_t *time, uint8_t *data) {
    struct fifo *flying = &fabric->by_number[number]->out.flying;
    if (!flying->head)
        return 0;
    struct frame *frame = fifo_pop(flying);
    uint32_t length = frame->length;
    *time = frame->time;
    memcpy(data, frame->data, length);
    frame_free(frame);
    return length;
}

uint64_t rig_drops(struct fabric *fabric, uint16_t number) {
    return fabric->by_number[number]->overflow + fabric->by_number[number]->in.drops;
}
