#include "support/harness.h"
#include "support/process.h"

#include <windows.h>

#include <tlhelp32.h>

/* A call into a DLL goes through a pointer, and the linker swaps CreateThread's for ours. */
extern __typeof__(CreateThread) *real_create __asm__("__real___imp_CreateThread");
extern __typeof__(CreateThread) *counted_create __asm__("__wrap___imp_CreateThread");

static HANDLE WINAPI count_and_create(SECURITY_ATTRIBUTES *security, SIZE_T stack_bytes,
                                      LPTHREAD_START_ROUTINE body, void *argument, DWORD flags,
                                      DWORD *id) {
    return admit_thread() ? real_create(security, stack_bytes, body, argument, flags, id) : NULL;
}

__typeof__(CreateThread) *counted_create = count_and_create;

bool bind_process_to_one_cpu(void) {
    return SetProcessAffinityMask(GetCurrentProcess(), (DWORD_PTR)1 << GetCurrentProcessorNumber());
}

int threads_alive(void) {
    HANDLE all = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    assert_true(all != INVALID_HANDLE_VALUE);
    THREADENTRY32 thread = {.dwSize = sizeof thread};
    int count = 0;
    for (BOOL found = Thread32First(all, &thread); found; found = Thread32Next(all, &thread))
        count += thread.th32OwnerProcessID == GetCurrentProcessId();
    CloseHandle(all);
    return count;
}
