/* FreeLibrary, and the end of the process, while the DLL's workers are alive. */
#include "support/cases.h"
#include "support/process.h"

#include <string.h>
#include <windows.h>

static const char dll[] = "libfulmen.dll";

static void (*function_of(HMODULE library, const char *name))(void) {
    const FARPROC address = GetProcAddress(library, name);
    assert_non_null(address);
    return (void (*)(void))address;
}

/* Returns the library, with a worker started. */
static HMODULE load_and_multiply(void) {
    DWORD_PTR allowed = 0, present = 0;
    assert_true(GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present));
    if (__builtin_popcountll(allowed) == 1) skip_for_lack_of("second CPU, for a worker");
    HMODULE library = LoadLibraryA(dll);
    assert_non_null(library);
    __typeof__(fulmen_matmul) *matmul = (__typeof__(matmul))function_of(library, "fulmen_matmul");
    product p = product_create(threaded_recipe(&(fulmen_kernel_info){.type = FULMEN_F32}));
    product_reset(&p);
    assert_int_equal(matmul(1, &p.a.view, &p.b.view, 0, &p.c.view, &p.recipe.options), FULMEN_OK);
    assert_true(product_matches(&p));
    product_free(&p);
    return library;
}

static void the_dll_exports_only_public_names(void **state) {
    (void)state;
    HMODULE library = LoadLibraryA(dll), blas = LoadLibraryA("libfulmen_blas.dll");
    assert_true(library && blas);
    assert_true(GetProcAddress(library, "fulmen_gemm") && GetProcAddress(blas, "xerbla_"));
    assert_null(GetProcAddress(library, "fm_parallel_for"));
    assert_null(GetProcAddress(blas, "fm_refuse"));
    assert_true(FreeLibrary(blas) && FreeLibrary(library));
}

static void live_workers_keep_the_dll_until_they_are_released(void **state) {
    (void)state;
    const int before = threads_alive();
    assert_true(FreeLibrary(load_and_multiply()));
    /* Time for a worker that was left behind to run into unmapped code. */
    sleep_milliseconds(10);
    assert_non_null(GetModuleHandleA(dll));
    const int with_workers = threads_alive();
    assert_true(with_workers > before);

    HMODULE library = load_and_multiply();
    assert_int_equal(threads_alive(), with_workers);
    function_of(library, "fulmen_release")();
    assert_true(threads_fall_to(before));
    assert_true(FreeLibrary(library));
    assert_null(GetModuleHandleA(dll));
}

/* If the end of the process waited for them, this program would never end. */
static void workers_are_left_alive_for_the_end(void **state) {
    (void)state;
    const int before = threads_alive();
    load_and_multiply();
    assert_true(threads_alive() > before);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_dll_exports_only_public_names),
        cmocka_unit_test(live_workers_keep_the_dll_until_they_are_released),
        cmocka_unit_test(workers_are_left_alive_for_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
