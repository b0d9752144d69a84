#include "os/cpu.h"

#include "os/processor.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>

typedef struct cpuid_leaf {
    unsigned eax, ebx, ecx, edx;
} cpuid_leaf;

/* All zeros for a leaf that the CPU lacks. */
static cpuid_leaf cpuid(unsigned leaf, unsigned subleaf) {
    cpuid_leaf r = {0};
    __get_cpuid_count(leaf, subleaf, &r.eax, &r.ebx, &r.ecx, &r.edx);
    return r;
}

static bool has_all(unsigned bits, unsigned wanted) {
    return (bits & wanted) == wanted;
}

static unsigned probe_features(void) {
    enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xe6, HAS_AVX_VNNI = 1 << 4 };
    if (!has_all(cpuid(1, 0).ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C)) return 0;
    unsigned saved = 0, extended = cpuid(7, 0).ebx;
    __asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
    if (!has_all(saved, SAVES_YMM) || !has_all(extended, bit_AVX2)) return 0;
    bool avx512 = has_all(saved, SAVES_ZMM) &&
                  has_all(extended, bit_AVX512F | bit_AVX512VL | bit_AVX512BW | bit_AVX512DQ);
    bool vnni = avx512 && has_all(cpuid(7, 0).ecx, bit_AVX512VNNI);
    bool avx_vnni = cpuid(7, 0).eax >= 1 && has_all(cpuid(7, 1).eax, HAS_AVX_VNNI);
    return FM_CPU_AVX2 | (avx512 ? FM_CPU_AVX512 : 0) | (vnni ? FM_CPU_VNNI : 0) |
           (avx_vnni ? FM_CPU_AVX_VNNI : 0);
}

/* Intel's leaf 4 and AMD's leaf 0x8000001d have one format. */
static void probe_caches_in_leaf(fm_cpu *cpu, unsigned leaf) {
    enum { END = 0, INSTRUCTIONS = 2, MOST_CACHES = 8 };
    for (unsigned index = 0; index < MOST_CACHES; index++) {
        cpuid_leaf r = cpuid(leaf, index);
        if ((r.eax & 31) == END) return;
        int64_t ways = (r.ebx >> 22) + 1, partitions = (r.ebx >> 12 & 1023) + 1;
        int64_t line = (r.ebx & 4095) + 1, sets = (int64_t)r.ecx + 1;
        if ((r.eax & 31) != INSTRUCTIONS)
            fm_set_cache(cpu, r.eax >> 5 & 7, ways * partitions * line * sets);
    }
}

static void probe_architecture(fm_cpu *cpu) {
    cpuid_leaf brand[4] = {cpuid(0x80000002, 0), cpuid(0x80000003, 0), cpuid(0x80000004, 0)};
    const char *name = (const char *)brand + strspn((const char *)brand, " ");
    int length = (int)strlen(name);
    while (length && name[length - 1] == ' ')
        length--;
    if (length) (void)snprintf(cpu->name, sizeof cpu->name, "%.*s", length, name);
    cpu->features = probe_features();
    probe_caches_in_leaf(cpu, 4);
    if (!cpu->l2_bytes) probe_caches_in_leaf(cpu, 0x8000001d);
}

#elif defined(__aarch64__)

static void probe_architecture(fm_cpu *cpu) {
    (void)snprintf(cpu->name, sizeof cpu->name, "AArch64");
    cpu->features = FM_CPU_NEON;
}

#elif defined(__wasm__)

/* An engine without SIMD128 refuses the whole module, so whichever runs this code has it. */
static void probe_architecture(fm_cpu *cpu) {
    (void)snprintf(cpu->name, sizeof cpu->name, "WebAssembly");
    cpu->features = FM_CPU_SIMD128;
}

#else

static void probe_architecture(fm_cpu *cpu) {
    (void)cpu;
}

#endif

fm_cpu fm_probe_cpu(void) {
    fm_cpu cpu = {.name = "unknown"};
    probe_architecture(&cpu);
    fm_ask_system_about(&cpu);
    return cpu;
}

const char *fm_feature_names(unsigned features) {
#define AVX2 "avx2 fma f16c"
#define AVX512 AVX2 " avx512f avx512vl avx512bw avx512dq"
    const bool avx_vnni = features & FM_CPU_AVX_VNNI;
    if (features & FM_CPU_VNNI)
        return avx_vnni ? AVX512 " avx512vnni avx_vnni" : AVX512 " avx512vnni";
    if (features & FM_CPU_AVX512) return avx_vnni ? AVX512 " avx_vnni" : AVX512;
    if (features & FM_CPU_AVX2) return avx_vnni ? AVX2 " avx_vnni" : AVX2;
    if (features & FM_CPU_I8MM) return "neon dotprod i8mm";
    if (features & FM_CPU_DOTPROD) return "neon dotprod";
    if (features & FM_CPU_SIMD128) return "simd128";
    return features & FM_CPU_NEON ? "neon" : "";
}
