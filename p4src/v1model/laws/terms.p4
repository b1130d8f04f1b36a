// The settings that all laws share. Each law has one table, with one entry for a port, whose action
// sets these too: so no packet sees half of a change.
#ifndef P4PRICE_TERMS_P4
#define P4PRICE_TERMS_P4

#include "../../shared/sizes.p4"

header terms_h {
    micros_t drop_above;
    bit<32>  coupling;    // in 1/65536ths: classic_mark = min(1, coupling * mark)^2
    bit<8>   is_coupled;
    bit<8>   is_spaced;

    // Only for laws with a price, which give a level in place of a chance.
    bit<8>   signal;
    log_t    log_gain;    // from the level to the exponent of the chance
    bit<40>  price_gain;  // from the level to the price, in 2^-32ths
    micros_t level;
}

#endif
