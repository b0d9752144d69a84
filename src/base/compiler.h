/* What we ask of the compiler beyond C11. */
#ifndef FM_BASE_COMPILER_H
#define FM_BASE_COMPILER_H

#define FM_INLINE static inline __attribute__((always_inline, unused))
#define FM_NOINLINE __attribute__((noinline))
#define FM_COLD __attribute__((cold))
#define FM_LIKELY(x) __builtin_expect(!!(x), 1)
#define FM_UNLIKELY(x) __builtin_expect(!!(x), 0)

/* To gcc, plain "printf" means the dialect of the target's C library, which may lack C99's formats.
 */
#if defined(__clang__)
#define FM_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#else
#define FM_PRINTF(format_at) __attribute__((format(gnu_printf, format_at, (format_at) + 1)))
#endif

/* For loops whose count is a constant once inlined. Given a factor, clang would unroll by it before
 * inlining, and leave the arrays that the loop indexes on the stack. */
#if defined(__clang__)
#define FM_UNROLL _Pragma("clang loop unroll(full)")
#define FM_NO_UNROLL _Pragma("clang loop unroll(disable)")
#else
#define FM_UNROLL _Pragma("GCC unroll 32")
#define FM_NO_UNROLL _Pragma("GCC unroll 1")
#endif

/* Hides a pointer's history, so that the optimiser keeps it in one register instead of deriving a
 * separate induction variable for each address made from it. */
#define FM_OPAQUE(pointer) __asm__("" : "+r"(pointer))

#define FM_COUNT(array) (sizeof(array) / sizeof *(array))

enum { FM_CACHE_LINE = 64 };

#endif
