/* LLVM turns setjmp and longjmp into WebAssembly's exceptions, and into calls of these three
 * functions, which zig's C library lacks. cmocka needs them to leave a test. */
#include <stdint.h>

/* What a jmp_buf holds. The code that catches the exception reads `thrown`, in this layout. */
typedef struct landing {
    void *call;     /* stands for the call of the function in which setjmp was called */
    uint32_t label; /* which of that function's setjmps it was, from 1 */
    struct {
        struct landing *target;
        int value;
    } thrown;
} landing;

void mark_landing(landing *at, uint32_t label, void *call) __asm__("__wasm_setjmp");
uint32_t label_within(const landing *at, const void *call) __asm__("__wasm_setjmp_test");
void jump_to(landing *at, int value) __asm__("__wasm_longjmp");

void mark_landing(landing *at, uint32_t label, void *call) {
    at->call = call, at->label = label;
}

/* 0 sends the exception on to the caller. */
uint32_t label_within(const landing *at, const void *call) {
    return at->call == call ? at->label : 0;
}

void jump_to(landing *at, int value) {
    enum { LONGJMP_TAG = 1 };
    at->thrown.target = at, at->thrown.value = value ? value : 1;
    __builtin_wasm_throw(LONGJMP_TAG, &at->thrown);
}
