/* The GPU back ends, as the layers above see them. `backend` is FULMEN_BACKEND_WGPU or
 * FULMEN_BACKEND_CUDA. Thread-safe: the calls on one back end take turns. An output that is not
 * wanted may be NULL. */
#ifndef FM_GPU_GPU_H
#define FM_GPU_GPU_H

#include "gpu/device.h"
#include "plan/call.h"

/* "cpu", "wgpu" or "cuda". */
const char *fm_backend_name(fulmen_backend backend);

/* The back end's devices, which never change; products run on the first. If there is none, or
 * this is a forked child of a process that has looked, it fails with the reason. */
fulmen_status fm_gpu_find(fulmen_backend backend, const fm_gpu_device **devices, int *count);

/* Opens the first device, and gives this thread sole use of the back end's functions. If that
 * succeeds, free what you allocate, then leave with the status of your work, which is returned. */
fulmen_status fm_gpu_enter(fulmen_backend backend, const fm_gpu_backend **functions);
fulmen_status fm_gpu_leave(fulmen_backend backend, fulmen_status status);

/* Runs a call whose C is not empty. C is written only once all has gone well. Each operand that is
 * not resident is uploaded, C too unless beta is 0, and the result is downloaded. */
fulmen_status fm_gpu_gemm(fulmen_backend backend, const fm_call *call);

/* Sets packed->resident to a copy of its weights on the device. `call` has them as its B. */
fulmen_status fm_gpu_keep(fulmen_backend backend, const fm_call *call, fulmen_packed *packed);
void fm_gpu_drop(fulmen_packed *packed);

/* The back end that holds a copy of these weights; FULMEN_BACKEND_CPU if none does, or for NULL. */
fulmen_backend fm_gpu_home(const fulmen_packed *packed);

/* Frees the idle buffers, and closes each device that holds no weights and runs no call. */
void fm_gpu_release(void);

#endif
