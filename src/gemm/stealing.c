#include "gemm/stealing.h"

static int64_t first_of(uint64_t range) {
    return (uint32_t)range;
}

static int64_t length_of(uint64_t range) {
    return (int64_t)(range >> 32) - first_of(range);
}

int64_t fm_next_task(fm_task_range *ranges, int count, int own) {
    for (uint64_t range = ranges[own]; length_of(range) > 0;)
        if (atomic_compare_exchange_weak(&ranges[own], &range, range + 1)) return first_of(range);
    for (;;) {
        int victim = own;
        uint64_t longest = 0;
        for (int i = 1; i < count; i++) {
            const uint64_t range = ranges[(own + i) % count];
            if (length_of(range) > length_of(longest)) victim = (own + i) % count, longest = range;
        }
        if (victim == own) return -1;
        const int64_t first = first_of(longest), end = first + length_of(longest);
        const int64_t cut = first + length_of(longest) / 2;
        if (atomic_compare_exchange_strong(&ranges[victim], &longest, fm_pack_range(first, cut))) {
            ranges[own] = fm_pack_range(cut + 1, end); /* nobody else writes an empty range */
            return cut;
        }
    }
}
