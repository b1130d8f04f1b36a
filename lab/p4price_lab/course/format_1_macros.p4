
// A file that you edited uses these, as the laws did when you started the lab.
#define CLASSIC_PARAMS micros_t drop_above, bit<32> coupling, bit<8> is_coupled
#define SET_CLASSIC \
    terms.drop_above = drop_above; terms.coupling = coupling; terms.is_coupled = is_coupled
#define TARIFF_PARAMS bit<8> signal, log_t log_gain, bit<40> price_gain
#define SET_TARIFF terms.signal = signal; terms.log_gain = log_gain; terms.price_gain = price_gain
