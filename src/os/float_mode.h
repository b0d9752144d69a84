/* A thread's floating-point mode (rounding, flush-to-zero, traps) and exception flags.
 *
 * fm_float_state covers float and double arithmetic. It is cheap enough to pass to every task,
 * unlike fenv_t, which on x86 also holds the state of the x87 unit that long double uses. */
#ifndef FM_OS_FLOAT_MODE_H
#define FM_OS_FLOAT_MODE_H

#include "base/compiler.h"

#include <fenv.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct fm_float_state {
    uint32_t mode, flags;
} fm_float_state;

/* How a mode's arithmetic departs from IEEE 754's default. */
typedef struct fm_float_rules {
    bool flushes_inputs;  /* a subnormal operand is read as zero */
    bool flushes_results; /* a subnormal result becomes zero */
    bool is_directed;     /* it rounds up, down or toward zero, not to nearest */
} fm_float_rules;

#if defined(__x86_64__)

/* mingw-w64 computes exp and its kin on the x87 unit, and starts the main thread at a higher
 * precision than the others. So on Windows that unit's control word is the top half of the mode. */
#if defined(_WIN32)
enum { FM_MODE_HAS_X87 = true };
#else
enum { FM_MODE_HAS_X87 = false };
#endif

FM_INLINE fm_float_rules fm_rules_of(fm_float_state state) {
    enum { DAZ = 0x40, ROUNDING = 0x6000, FTZ = 0x8000 };
    return (fm_float_rules){state.mode & DAZ, state.mode & FTZ, state.mode & ROUNDING};
}

FM_INLINE fm_float_state fm_get_float_state(void) {
    enum { FLAGS = 0x3f };
    uint32_t mxcsr = 0;
    __asm__ volatile("stmxcsr %0" : "=m"(mxcsr) : : "memory");
    uint16_t x87 = 0;
    if (FM_MODE_HAS_X87) __asm__ volatile("fnstcw %0" : "=m"(x87) : : "memory");
    return (fm_float_state){(uint32_t)x87 << 16 | (mxcsr & ~(uint32_t)FLAGS), mxcsr & FLAGS};
}

FM_INLINE void fm_set_float_state(fm_float_state state) {
    const uint32_t mxcsr = (uint16_t)state.mode | state.flags;
    __asm__ volatile("ldmxcsr %0" : : "m"(mxcsr) : "memory");
    if (!FM_MODE_HAS_X87) return;
    const uint16_t x87 = (uint16_t)(state.mode >> 16);
    __asm__ volatile("fldcw %0" : : "m"(x87) : "memory");
}

#elif defined(__aarch64__)

FM_INLINE fm_float_rules fm_rules_of(fm_float_state state) {
    enum { FIZ = 1, ROUNDING = 3 << 22, FZ = 1 << 24 };
    return (fm_float_rules){state.mode & (FZ | FIZ), state.mode & FZ, state.mode & ROUNDING};
}

FM_INLINE fm_float_state fm_get_float_state(void) {
    uint64_t mode = 0, flags = 0;
    __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(mode), "=r"(flags) : : "memory");
    return (fm_float_state){(uint32_t)mode, (uint32_t)flags};
}

FM_INLINE void fm_set_float_state(fm_float_state state) {
    uint64_t mode = state.mode, flags = state.flags;
    __asm__ volatile("msr fpcr, %0\n\tmsr fpsr, %1" : : "r"(mode), "r"(flags) : "memory");
}

#else

FM_INLINE fm_float_rules fm_rules_of(fm_float_state state) {
    return (fm_float_rules){.is_directed = (int)state.mode != FE_TONEAREST};
}

FM_INLINE fm_float_state fm_get_float_state(void) {
    return (fm_float_state){(uint32_t)fegetround(), (uint32_t)fetestexcept(FE_ALL_EXCEPT)};
}

FM_INLINE void fm_set_float_state(fm_float_state state) {
    fesetround((int)state.mode);
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept((int)state.flags);
}

#endif

/* Writing the state is slow, and seldom needed. */
FM_INLINE void fm_change_float_state(fm_float_state from, fm_float_state to) {
    if (from.mode != to.mode || from.flags != to.flags) fm_set_float_state(to);
}

/* Puts this thread in the default mode, for long double too: no traps, no flushing, and rounding to
 * nearest. fm_restore_float_mode brings back the mode and the flags from before.
 *
 * Compilers move arithmetic across these two, so keep it in a function that is not inlined. */
#if defined(_WIN32) && defined(__x86_64__)

/* The fesetenv of mingw-w64 10 leaves MXCSR as it is, so this does without. It keeps the two words
 * of an fm_float_state in the fenv_t, whose size depends on the release. */
_Static_assert(sizeof(fenv_t) >= sizeof(fm_float_state), "fenv_t is too small");

FM_INLINE void fm_enter_default_float_mode(fenv_t *saved) {
    enum { DEFAULT_X87 = 0x37f, DEFAULT_MXCSR = 0x1f80, X87_FLAGS = 0x3f };
    fm_float_state state = fm_get_float_state();
    uint16_t x87_status = 0;
    __asm__ volatile("fnstsw %0\n\tfnclex" : "=m"(x87_status) : : "memory");
    state.flags |= x87_status & X87_FLAGS; /* fetestexcept joins those of the two units anyway */
    __builtin_memcpy(saved, &state, sizeof state);
    fm_set_float_state((fm_float_state){DEFAULT_X87 << 16 | DEFAULT_MXCSR, 0});
}

FM_INLINE void fm_restore_float_mode(const fenv_t *saved) {
    fm_float_state state;
    __builtin_memcpy(&state, saved, sizeof state);
    __asm__ volatile("fnclex" : : : "memory");
    fm_set_float_state(state);
}

#else

FM_INLINE void fm_enter_default_float_mode(fenv_t *saved) {
    (void)fegetenv(saved);
    (void)fesetenv(FE_DFL_ENV);
}

FM_INLINE void fm_restore_float_mode(const fenv_t *saved) {
    (void)fesetenv(saved);
}

#endif

#endif
