/* What rig.py calls. */
#include <stdbool.h>
#include <stdint.h>

struct fabric;
struct p4sw_pipeline;
struct share;

struct fabric *rig_new(struct p4sw_pipeline *pipeline, unsigned queue_count);
void rig_free(struct fabric *fabric);
void rig_add(struct fabric *fabric, uint16_t number, uint64_t delay_ns, double in_rate,
             double out_rate, uint64_t buffer_bytes);
void rig_share(struct fabric *fabric, uint16_t number, const struct share *shares, unsigned count);
void rig_charge(struct fabric *fabric, uint16_t number, uint32_t added_bytes,
                uint32_t min_frame_bytes, bool is_ptm);
bool rig_put(struct fabric *fabric, uint16_t number, uint64_t time, const uint8_t *data,
             uint32_t length, const void *offloads, uint32_t vlan_tag);
uint32_t rig_take(struct fabric *fabric, uint16_t number, uint64_t *time, uint8_t *data);
uint64_t rig_drops(struct fabric *fabric, uint16_t number);
uint64_t fabric_advance(struct fabric *fabric, uint64_t until);
