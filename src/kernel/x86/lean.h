/* The main outer tile again, for an A with dense rows, in as few instructions as it can have. They
 * are the limit, not multiply-adds, on a core that is narrow or that another thread shares. It is
 * assembly because gcc fills an unrolled loop with copies between registers.
 *
 * Include it after avx2.h or avx512.h. It defines tile_lean, with the bits of the other tiles. */
#if !defined(FM_KERNEL_X86_LEAN_H) && (TILE_VECTORS == 2 || !defined(FULMEN_EMULATE_AVX512))
#define FM_KERNEL_X86_LEAN_H

#include "kernel/body/load.h"

#define LEAN_TILE tile_lean

enum {
    LEAN_GROUP = TILE_VECTORS == 4 ? 2 : 4, /* steps that are unrolled */
    LEAN_LEAST_K = 64,
    MOST_RUNS = 16
};

/* What the assembly reads. Gaps count groups, and a run of no pieces ends the list. */
typedef struct lean_arguments {
    const char *a;
    ptrdiff_t a_row, b_row, c_row;
    int64_t last_steps;
    elem alpha, beta;
    bool scales, reads_c;
    fm_prefetch_run runs[MOST_RUNS + 2];
} lean_arguments;

// clang-format off
#if ELEM_BITS == 32
#define PACKED(name) "v" name "ps "
#define SPLAT "vbroadcastss "
#else
#define PACKED(name) "v" name "pd "
#define SPLAT "vbroadcastsd "
#endif
#define FMA PACKED("fmadd231")
#define FIELD(name) "%c[" #name "](%[args])"

/* The first registers hold B's row and then SPARE; the sums follow. A row is a list of sums. */
#if TILE_VECTORS == 4
#define V(number) "%%zmm" #number
#define SPARE V(4)
#define ROW_0 8, 9, 10, 11
#define ROW_1 12, 13, 14, 15
#define ROW_2 16, 17, 18, 19
#define ROW_3 20, 21, 22, 23
#define ROW_4 24, 25, 26, 27
#define ROW_5 28, 29, 30, 31
#define ACROSS_(op, x, s0, s1, s2, s3) op(x, 0, s0) op(x, 1, s1) op(x, 2, s2) op(x, 3, s3)
#define B_ROW 0, 1, 2, 3
#define FETCH PREFETCH(0) PREFETCH(64) PREFETCH(128) PREFETCH(192)
#define GROUP PAIR(0, 1)
/* Four loads for one, but an instruction fewer, where the address has no index. */
#define FIRST_ROW(a, ...) ACROSS(ADD_PRODUCT, a "%{1to%c[lanes]%}", __VA_ARGS__)
#define HIGH_REGISTERS , \
    "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", \
    "xmm24", "xmm25", "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31"
#else
#define V(number) "%%ymm" #number
#define SPARE V(2)
#define ROW_0 4, 5
#define ROW_1 6, 7
#define ROW_2 8, 9
#define ROW_3 10, 11
#define ROW_4 12, 13
#define ROW_5 14, 15
#define ACROSS_(op, x, s0, s1) op(x, 0, s0) op(x, 1, s1)
#define B_ROW 0, 1
#define FETCH PREFETCH(0) PREFETCH(64)
#define GROUP PAIR(0, 1) PAIR(2, 3)
#define FIRST_ROW OTHER_ROW
#define HIGH_REGISTERS
#endif

/* One instruction for vector v of a row, whose register is s. */
#define CLEAR(x, v, s) "vxorps %%xmm" #s ", %%xmm" #s ", %%xmm" #s "\n"
#define LOAD(x, v, s) "vmovups " #v "*%c[vector](" x "), " V(s) "\n"
#define ADD_PRODUCT(x, v, s) FMA x ", " V(v) ", " V(s) "\n"
#define SCALE(x, v, s) PACKED("mul") SPARE ", " V(s) ", " V(s) "\n"
#define ADD_OLD(x, v, s) FMA #v "*%c[vector](" x "), " SPARE ", " V(s) "\n"
#define STORE(x, v, s) "vmovups " V(s) ", " #v "*%c[vector](" x ")\n"
#define PREFETCH(offset) "prefetcht0 " #offset "(%%r9)\n"

/* rax and rcx point to rows 0 and 3, first of A and then of C; rdx is the stride. */
#define POINT_TO(first, stride) \
    "mov " first ", %%rax\n mov " stride ", %%rdx\n lea (%%rax,%%rdx,2), %%rcx\n add %%rdx, %%rcx\n"
#define ACROSS(op, x, ...) ACROSS_(op, x, __VA_ARGS__)
#define EACH_SUM(op) \
    ACROSS(op, "%%rax", ROW_0) ACROSS(op, "%%rax,%%rdx", ROW_1) ACROSS(op, "%%rax,%%rdx,2", ROW_2) \
    ACROSS(op, "%%rcx", ROW_3) ACROSS(op, "%%rcx,%%rdx", ROW_4) ACROSS(op, "%%rcx,%%rdx,2", ROW_5)

/* rsi points to B, and rdi is its stride. */
#define A_AT(step, address) #step "*%c[size](" address ")"
#define OTHER_ROW(a, ...) SPLAT a ", " SPARE "\n" ACROSS(ADD_PRODUCT, SPARE, __VA_ARGS__)
#define STEP(step, b) \
    ACROSS(LOAD, b, B_ROW) \
    FIRST_ROW(A_AT(step, "%%rax"), ROW_0) \
    OTHER_ROW(A_AT(step, "%%rax,%%rdx"), ROW_1) \
    OTHER_ROW(A_AT(step, "%%rax,%%rdx,2"), ROW_2) \
    FIRST_ROW(A_AT(step, "%%rcx"), ROW_3) \
    OTHER_ROW(A_AT(step, "%%rcx,%%rdx"), ROW_4) \
    OTHER_ROW(A_AT(step, "%%rcx,%%rdx,2"), ROW_5)
#define PAIR(first, second) \
    STEP(first, "%%rsi") STEP(second, "%%rsi,%%rdi") "lea (%%rsi,%%rdi,2), %%rsi\n"
#define ADVANCE_A(steps) "add $" steps "*%c[size], %%rax\n add $" steps "*%c[size], %%rcx\n"

#define OFFSET(name) [name] "i"(offsetof(lean_arguments, name))
#define RUN_OFFSET(name) [name] "i"(offsetof(fm_prefetch_run, name))

/* r8 points to the run, r9 to its next piece; r10 counts pieces, and r11 groups or steps. */
FM_INLINE void run_assembly(const lean_arguments *args, const char *b, char *c) {
    __asm__ volatile(
        POINT_TO(FIELD(a), FIELD(a_row))
        "mov %[b], %%rsi\n mov " FIELD(b_row) ", %%rdi\n lea " FIELD(runs) ", %%r8\n"
        EACH_SUM(CLEAR)
        "jmp 2f\n .p2align 5\n"
        "1: " GROUP ADVANCE_A("%c[group]") "dec %%r11\n jnz 1b\n"
        "dec %%r10\n jnz 3f\n"
        "add $%c[run], %%r8\n"
        "2: mov %c[next](%%r8), %%r9\n mov %c[pieces](%%r8), %%r10\n test %%r10, %%r10\n jz 4f\n"
        "3: " FETCH "add %c[stride](%%r8), %%r9\n mov %c[gap](%%r8), %%r11\n jmp 1b\n"
        "4: mov " FIELD(last_steps) ", %%r11\n test %%r11, %%r11\n jz 6f\n"
        "5: " STEP(0, "%%rsi") "add %%rdi, %%rsi\n" ADVANCE_A("1") "dec %%r11\n jnz 5b\n"
        "6: " POINT_TO("%[c]", FIELD(c_row))
        "cmpb $0, " FIELD(scales) "\n jz 7f\n"
        SPLAT FIELD(alpha) ", " SPARE "\n" EACH_SUM(SCALE)
        "7: cmpb $0, " FIELD(reads_c) "\n jz 8f\n"
        SPLAT FIELD(beta) ", " SPARE "\n" EACH_SUM(ADD_OLD)
        "8: " EACH_SUM(STORE) "vzeroupper"
        :
        : [args] "r"(args), [b] "r"(b), [c] "r"(c),
          [size] "i"(ELEM), [vector] "i"(VECTOR), [lanes] "i"(LANES), [group] "i"(LEAN_GROUP),
          OFFSET(a), OFFSET(a_row), OFFSET(b_row), OFFSET(c_row), OFFSET(last_steps),
          OFFSET(alpha), OFFSET(beta), OFFSET(scales), OFFSET(reads_c), OFFSET(runs),
          RUN_OFFSET(next), RUN_OFFSET(stride), RUN_OFFSET(pieces), RUN_OFFSET(gap),
          [run] "i"(sizeof(fm_prefetch_run))
        : "cc", "memory", "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11",
          "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
          "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15" HIGH_REGISTERS);
}
// clang-format on

/* Whether the tile can run p, repay its longer start, and keep up with the prefetching. */
FM_INLINE bool suits_lean(const fm_product *p, const fm_prefetch *prefetch) {
    return p->k >= LEAN_LEAST_K && p->a.col == ELEM &&
           (!prefetch || (prefetch->gap >= LEAN_GROUP && !prefetch->b_ahead));
}

/* Lists the runs of the next tile. Returns whether any of them prefetches. */
FM_INLINE bool list_runs(lean_arguments *args, int64_t k, fm_prefetch *prefetch) {
    int64_t groups = (int64_t)((uint64_t)k / LEAN_GROUP);
    fm_prefetch_run *run = args->runs;
    while (prefetch && run < args->runs + MOST_RUNS &&
           fm_next_prefetch_run(prefetch, (int64_t)((uint64_t)prefetch->gap / LEAN_GROUP), &groups,
                                run))
        run++;
    const bool fetches = run > args->runs;
    if (groups)
        *run++ = (fm_prefetch_run){(uintptr_t)args, 0, 1, groups}; /* with nothing to fetch */
    run->pieces = 0;
    return fetches;
}

FM_NOINLINE static void tile_lean(const fm_product *p, const char *a, const char *b, char *c,
                                  int cols, fm_prefetch *prefetch) {
    enum { WIDTH = TILE_VECTORS * LANES };
    lean_arguments args;
    args.a = a, args.a_row = p->a.row, args.b_row = p->b.row, args.c_row = p->c.row;
    args.alpha = (elem)p->alpha, args.scales = p->alpha != 1;
    args.beta = (elem)p->beta, args.reads_c = p->beta != 0;
    args.last_steps = p->k & (LEAN_GROUP - 1);
    const char *end = c + (ptrdiff_t)cols * ELEM;
    for (bool has_runs = true; c < end; b += p->b.col * WIDTH, c += (ptrdiff_t)WIDTH * ELEM) {
        if (has_runs) has_runs = list_runs(&args, p->k, prefetch);
        run_assembly(&args, b, c);
    }
}

#endif
