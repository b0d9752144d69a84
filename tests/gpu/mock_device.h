/* A device in the host's memory that stands in for wgpu. It holds its caller to the contract of
 * gpu/device.h, has limits as low as that allows, and fails on request. */
#ifndef TESTS_GPU_MOCK_DEVICE_H
#define TESTS_GPU_MOCK_DEVICE_H

#include "gpu/device.h"

typedef struct mock_state {
    int64_t memory;        /* what may be allocated at once */
    int64_t fail_at;       /* the call that fails, as counted in `calls`; 0 for none */
    fulmen_status failure; /* how it fails */

    int64_t calls; /* of the functions that can fail */
    int64_t bytes, uploaded, multiplies, narrow_multiplies, transposed_multiplies;
    int64_t overlapped_downloads; /* of a tile after a later one was multiplied */
    int64_t breaches;             /* of the contract; each is printed too */
    bool is_open;
} mock_state;

extern mock_state mock;

/* Closes the device and resets the state. The description may then be changed. */
fm_gpu_device *mock_reset(void);

#endif
