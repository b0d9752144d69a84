/* Unlike Linux, Windows has a function preserve rsi, rdi and xmm6 to xmm15, all of which the
 * assembly tiles use. A tile that is called directly has nothing around it to save them. */
#include "kernel/kernel.h"
#include "support/harness.h"

#include <stdlib.h>
#include <string.h>

typedef struct preserved {
    uint64_t vectors[10][2], rsi, rdi;
} preserved;

typedef struct tile_call {
    fm_tile_fn *tile;
    uintptr_t arguments[6];
    preserved before, after;
} tile_call;

/* The last two arguments go above the four words that the callee may use. */
static void call_watched(tile_call *call) {
    __asm__ volatile(
        ".irp n,6,7,8,9,10,11,12,13,14,15\n movups %c[before]+16*(\\n-6)(%%rbx), %%xmm\\n\n .endr\n"
        "mov %c[before]+160(%%rbx), %%rsi\n mov %c[before]+168(%%rbx), %%rdi\n"
        "mov %%rsp, %%r12\n and $-16, %%rsp\n push 48(%%rbx)\n push 40(%%rbx)\n sub $32, %%rsp\n"
        "mov 8(%%rbx), %%rcx\n mov 16(%%rbx), %%rdx\n mov 24(%%rbx), %%r8\n mov 32(%%rbx), %%r9\n"
        "call *(%%rbx)\n mov %%r12, %%rsp\n"
        ".irp n,6,7,8,9,10,11,12,13,14,15\n movups %%xmm\\n, %c[after]+16*(\\n-6)(%%rbx)\n .endr\n"
        "mov %%rsi, %c[after]+160(%%rbx)\n mov %%rdi, %c[after]+168(%%rbx)"
        :
        : "b"(call), [before] "i"(offsetof(tile_call, before)),
          [after] "i"(offsetof(tile_call, after))
        : "cc", "memory", "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12",
          "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",
          "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
}

static void the_main_tile_preserves_them(void **state) {
    enum { K = 128, MOST_SIDE = 64 }; /* deep enough for the lean tile */
    const fm_kernel *kernel = fm_find_kernel(((const fulmen_kernel_info *)*state)->name);
    const fulmen_type type = kernel->unit->type;
    const fm_tiling *tiling = kernel->tilings[FM_OUTER][type];
    const ptrdiff_t size = type == FULMEN_F64 ? 8 : 4;
    char *zeros = must_allocate(size * K * MOST_SIDE), *c = must_allocate(size * K * MOST_SIDE);
    fm_product p = {.m = tiling->mr, .n = tiling->nr, .k = K, .alpha = 1};
    p.a.row = K * size, p.b.row = p.c.row = tiling->nr * size;
    p.a.col = p.b.col = p.c.col = size;
    memset(c, 0xff, (size_t)size);

    tile_call call = {
        .tile = tiling->full[tiling->mr - 1],
        .arguments = {(uintptr_t)&p, (uintptr_t)zeros, (uintptr_t)zeros, (uintptr_t)c, tiling->nr}};
    memset(&call.before, 0x5a, sizeof call.before);
    call_watched(&call);
    assert_memory_equal(c, zeros, (size_t)size);
    assert_memory_equal(&call.after, &call.before, sizeof call.before);
    free(zeros), free(c);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_main_tile_preserves_them)};
    return run_on_each_kernel(tests, COUNT(tests), REGISTERED);
}
