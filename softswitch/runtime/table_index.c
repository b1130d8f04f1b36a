/* Builds the indexes that lookups in exact and LPM tables use, from the sorted rows. */
#include "table.h"

static void index_rows(struct table *table) {
    unsigned words = table->shape.words;
    for (size_t i = 0; i < table->count; i++) {
        struct row *row = table->rows[i];
        u128 *start = &table->starts[i * words];
        for (unsigned word = 0; word < words; word++)
            start[word] = row->terms[word].low;
        /* Prefixes nest or are disjoint, so any that contains this one contains the one before. */
        row->wider = i ? table->rows[i - 1] : NULL;
        while (row->wider && !row_matches(row->wider, start, words))
            row->wider = row->wider->wider;
    }
}

static uint64_t end_of(const struct table *table, const struct row *row) {
    return (uint64_t)(row->terms[0].low | low_bits(~row->terms[0].mask, table->shape.key_bits)) + 1;
}

/* Appends a span, in the place of the last if that would be empty. Returns the new count. */
static size_t add_span(struct table *table, size_t count, uint64_t start, const struct row *row) {
    count -= count > 0 && table->spans[count - 1].start == start;
    table->spans[count] = (struct span){start, row ? row->slot : DEFAULT_SLOT};
    return count + 1;
}

/* Cuts the nested prefixes into spans that cover every key. Returns how many. */
static size_t index_spans(struct table *table) {
    size_t count = add_span(table, 0, 0, NULL);
    const struct row *open = NULL;
    for (size_t i = 0; i <= table->count; i++) {
        struct row *row = i < table->count ? table->rows[i] : NULL;
        for (; open && (!row || end_of(table, open) <= row->terms[0].low); open = open->wider)
            count = add_span(table, count, end_of(table, open), open->wider);
        if (row) {
            count = add_span(table, count, (uint64_t)row->terms[0].low, row);
            row->wider = open;
            open = row;
        }
    }
    return count - (table->spans[count - 1].start >> table->shape.key_bits != 0);
}

static void index_keys(struct table *table, size_t span_count) {
    for (size_t key = 0, span = 0; key >> table->shape.key_bits == 0; key++) {
        span += span + 1 < span_count && table->spans[span + 1].start == key;
        table->index[key] = table->spans[span].slot;
    }
}

/* Buckets are narrowest near the centre. Putting it where the spans are spreads out the routes to
 * one network's subnets. Any centre gives the right answers. */
static uint64_t centre_of(const struct span *spans, size_t count) {
    if (count < 2)
        return 0;
    uint64_t first = spans[1].start, last = spans[count - 1].start - 1;
    return first & ~(UINT64_MAX >> __builtin_clzll((first ^ last) | 1));
}

/* The keys of a bucket differ only in their last `shift` bits, so they are one range. */
static void index_buckets(struct table *table, size_t count) {
    const struct span *spans = table->spans, *end = spans + count, *last = spans;
    table->centre = centre_of(spans, count);
    for (unsigned bucket = 0; bucket < BUCKETS(table->shape.key_bits); bucket++) {
        unsigned shift = (bucket >> GUIDE_BITS) - (bucket >> GUIDE_BITS > 0);
        uint64_t low = ((bucket - (shift << GUIDE_BITS)) ^ table->centre >> shift) << shift;
        uint64_t high = low + ((uint64_t)1 << shift) - 1;
        const struct span *first = last;
        if (low < last->start || (last + 1 < end && high >= last[1].start)) {
            first = search_spans(spans, count, low);
            last = search_spans(spans, count, high);
        }
        table->index[bucket] = first == last ? first->slot : SEVERAL + (uint32_t)(first - spans);
        table->guide[bucket] = (uint32_t)(last - first) + 1;
    }
}

void table_reindex(struct table *table) {
    if (table->shape.key_bits <= DIRECT_BITS)
        index_keys(table, index_spans(table));
    else if (table->shape.key_bits <= SPAN_BITS)
        index_buckets(table, index_spans(table));
    else
        index_rows(table);
    table->stale = false;
}
