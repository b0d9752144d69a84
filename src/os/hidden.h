/* Preloading hides some functions that a program must still reach: the error handlers that it keeps
 * in a shared library or a module, as NumPy does, and MKL's complex dot products.
 *
 * This is compiled into libfulmen_blas, and not into libfulmen. */
#ifndef FM_OS_HIDDEN_H
#define FM_OS_HIDDEN_H

/* For a definition that a program's own may replace. A DLL cannot export a weak symbol. On Windows
 * the program's own wins over the archive's if that is alone in its file. */
#if defined(_WIN32)
#define FM_REPLACEABLE
#else
#define FM_REPLACEABLE __attribute__((weak))
#endif

/* The address that the current function returns to. WebAssembly keeps it out of sight. */
#if defined(__wasm__)
#define FM_CALLER ((void *)0)
#else
#define FM_CALLER __builtin_return_address(0)
#endif

typedef void fm_any_function(void);

/* The handler of that name in the first other library that has one. NULL if there is none, or if
 * that library is a BLAS or a LAPACK, whose handler may exit. On Windows, where a DLL's calls are
 * bound to its own functions, it is the handler that the program exports. */
fm_any_function *fm_hidden_handler(const char *name);

/* MKL's cdotu_ and its kin write their result through a hidden first argument, and ours return it.
 * Nothing in a call tells which it expects. So if the code at `caller` was linked to MKL, as
 * PyTorch is, this gives MKL's function of that name; otherwise NULL. */
fm_any_function *fm_hidden_mkl_routine(const void *caller, const char *name);

#endif
