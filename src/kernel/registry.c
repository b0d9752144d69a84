#include "kernel/kernel.h"

#define FLOATS(stem) KERNEL(stem##_f32) KERNEL(stem##_f64)

#define KERNEL(stem) extern const fm_kernel fm_##stem;
#include "kernel/registry.inc"
#undef KERNEL

const fm_kernel *const fm_kernels[] = {
#define KERNEL(stem) &fm_##stem,
#include "kernel/registry.inc" // NOLINT(readability-duplicate-include)
};

const int fm_kernel_count = sizeof fm_kernels / sizeof(const fm_kernel *);

int fm_named_kernel_count(void) {
    int count = 0;
    while (count < fm_kernel_count && !fm_kernels[count]->family->round_a &&
           fm_kernels[count]->family != &fm_integer_family)
        count++;
    return count;
}

const fm_kernel *fm_find_kernel(const char *name) {
    for (int i = 0, count = fm_named_kernel_count(); i < count; i++)
        if (strcmp(fm_kernels[i]->name, name) == 0) return fm_kernels[i];
    return NULL;
}

/* The portable kernels run anywhere, so the search ends before any kernel that rounds A. */
const fm_kernel *fm_best_kernel(fulmen_type type, unsigned cpu_features) {
    for (int i = 0; i < fm_kernel_count; i++)
        if (fm_kernels[i]->family->sum_type == type && fm_can_run(fm_kernels[i], cpu_features))
            return fm_kernels[i];
    return NULL;
}

const fm_kernel *fm_rounding_kernel(const fm_kernel *named, fulmen_type b_type,
                                    unsigned cpu_features) {
    for (int i = 0; i < fm_kernel_count; i++) {
        const fm_kernel *kernel = fm_kernels[i];
        if (kernel->family->round_a && kernel->unit->kernel == named &&
            kernel->tilings[FM_OUTER][b_type] && fm_can_run(kernel, cpu_features))
            return kernel;
    }
    return named;
}

const fm_checksum_unit *fm_best_checksum_unit(unsigned cpu_features) {
    return fm_best_kernel(FULMEN_F32, cpu_features)->unit->checksum;
}
