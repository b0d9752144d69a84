/* Device memory, and copies to, from and within it. */
#include "driver.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { HOST = 1, DEVICE = 2, PITCH_ALIGNMENT = 512 };

const sim_region *sim_find_region(const void *context, uint64_t address) {
    for (const sim_object *object = sim.objects; object; object = object->next)
        if (object->kind == SIM_ALLOCATION && object->owner == context &&
            address - object->allocation.address < object->allocation.size)
            return &object->allocation;
    return NULL;
}

int64_t sim_allocated_bytes(int device) {
    int64_t bytes = 0;
    for (const sim_object *object = sim.objects; object; object = object->next)
        if (object->kind == SIM_ALLOCATION &&
            (device < 0 || object->owner->context.device == device))
            bytes += (int64_t)object->allocation.size;
    return bytes;
}

static size_t free_bytes(void) {
    int64_t left = sim.memory - sim_allocated_bytes(sim_current()->context.device);
    return left > 0 ? left : 0;
}

/* Addresses need all 64 bits, lie far apart, and have only the promised alignment of 256. */
static int allocate(uint64_t *address, size_t size) {
    static uint64_t next_address = UINT64_C(0x100000000000);
    SIM_VALID(address && size > 0);
    SIM_REQUIRE(size <= free_bytes(), CUDA_ERROR_OUT_OF_MEMORY);
    uint8_t *bytes = malloc(size);
    sim_object *object = bytes ? sim_create(SIM_ALLOCATION, sim_current()) : NULL;
    if (!object) {
        free(bytes);
        return sim_error(CUDA_ERROR_OUT_OF_MEMORY, "the host is out of memory");
    }
    *address = next_address + 256;
    object->allocation = (sim_region){*address, size, memset(bytes, SIM_POISON, size)};
    next_address += sim_round_up(2 * size, 1 << 24);
    return CUDA_SUCCESS;
}

SIM_CALL(cuMemAlloc, _v2, CONTEXT, (uint64_t * address, size_t size), (address, size)) {
    return allocate(address, size);
}

SIM_CALL(cuMemAllocPitch, _v2, CONTEXT,
         (uint64_t * address, size_t *pitch, size_t width, size_t height, unsigned element),
         (address, pitch, width, height, element)) {
    SIM_VALID(pitch && (element == 4 || element == 8 || element == 16));
    SIM_REQUIRE(width <= INT32_MAX && height <= INT32_MAX, CUDA_ERROR_OUT_OF_MEMORY);
    *pitch = sim_round_up(width, PITCH_ALIGNMENT);
    return allocate(address, *pitch * height);
}

SIM_CALL(cuMemFree, _v2, CONTEXT, (uint64_t address), (address)) {
    if (!address) return CUDA_SUCCESS;
    SIM_TRY(sim_finish_context(sim_current()));
    for (sim_object *object = sim.objects; object; object = object->next) {
        if (object->kind != SIM_ALLOCATION || object->owner != sim_current() ||
            object->allocation.address != address)
            continue;
        sim_destroy(object);
        return CUDA_SUCCESS;
    }
    return sim_error(CUDA_ERROR_INVALID_VALUE, "no allocation starts at %#" PRIx64, address);
}

SIM_CALL(cuMemAllocHost, _v2, CONTEXT, (void **memory, size_t size), (memory, size)) {
    SIM_VALID(memory && size > 0);
    sim_object *object = sim_create(SIM_PINNED, sim_current());
    SIM_REQUIRE(object && (object->allocation.bytes = malloc(size)), CUDA_ERROR_OUT_OF_MEMORY);
    *memory = object->allocation.bytes;
    return CUDA_SUCCESS;
}

SIM_CALL(cuMemFreeHost, , CONTEXT, (void *memory), (memory)) {
    SIM_TRY(sim_finish_context(sim_current()));
    for (sim_object *object = sim.objects; object; object = object->next) {
        if (object->kind != SIM_PINNED || object->allocation.bytes != memory) continue;
        sim_destroy(object);
        return CUDA_SUCCESS;
    }
    return sim_error(CUDA_ERROR_INVALID_VALUE, "no pinned memory starts at %p", memory);
}

SIM_CALL(cuMemGetInfo, _v2, CONTEXT, (size_t * available, size_t *total), (available, total)) {
    SIM_VALID(available && total);
    *available = free_bytes();
    *total = sim.memory;
    return CUDA_SUCCESS;
}

/* One end of a copy, laid out as in CUDA_MEMCPY2D. */
typedef struct {
    size_t x, y;
    int type;
    const void *host;
    uint64_t device;
    const void *array;
    size_t pitch;
} copy_end;

typedef struct {
    copy_end from, to;
    size_t width, height;
} copy_shape;

typedef struct {
    sim_work head;
    uint8_t *from, *to;
    size_t from_pitch, to_pitch, width, height;
    uint32_t pattern; /* the source of a memset */
} copy_work;

static void run_copy(sim_work *work, sim_object *context) {
    (void)context;
    const copy_work *copy = (copy_work *)work;
    for (size_t row = 0; row < copy->height; row++)
        memmove(copy->to + row * copy->to_pitch,
                copy->from ? copy->from + row * copy->from_pitch : (const void *)&copy->pattern,
                copy->width);
}

static int find_bytes(const copy_end *end, size_t width, size_t height, uint8_t **bytes) {
    SIM_VALID(end->type == HOST || end->type == DEVICE);
    SIM_VALID(height == 1 || (end->x + width <= end->pitch && end->pitch <= INT32_MAX));
    size_t start = end->y * end->pitch + end->x, size;
    SIM_VALID(!__builtin_mul_overflow(height - 1, end->pitch, &size) &&
              !__builtin_add_overflow(size, width, &size));
    if (end->type == HOST) {
        SIM_VALID(end->host && !sim_find_region(sim_current(), (uintptr_t)end->host));
        *bytes = (uint8_t *)end->host + start;
        return CUDA_SUCCESS;
    }
    uint64_t address = end->device + start;
    const sim_region *region = sim_find_region(sim_current(), address);
    if (!region || size > region->address + region->size - address)
        return sim_error(CUDA_ERROR_INVALID_VALUE,
                         "no allocation of this context holds %zu bytes at %#" PRIx64, size,
                         address);
    *bytes = region->bytes + (address - region->address);
    return CUDA_SUCCESS;
}

/* Without `from`, it fills rows of `width` bytes with the pattern. */
static int submit(const copy_end *from, const copy_end *to, size_t width, size_t height,
                  uint32_t pattern, sim_handle stream) {
    if (!width || !height) return CUDA_SUCCESS;
    copy_work copy = {.head.run = run_copy, .width = width, .height = height, .pattern = pattern};
    if (from) SIM_TRY(find_bytes(from, width, height, &copy.from));
    SIM_TRY(find_bytes(to, width, height, &copy.to));
    copy.from_pitch = from ? from->pitch : 0;
    copy.to_pitch = to->pitch;
    copy_work *work = malloc(sizeof *work);
    if (work) *work = copy;
    return sim_submit((sim_work *)work, stream);
}

#define ON_HOST(pointer) (&(copy_end){.type = HOST, .host = (pointer)})
#define ON_DEVICE(address) (&(copy_end){.type = DEVICE, .device = (address)})

static int wait_unless(int error) {
    return error ? error : sim_finish_stream(0);
}

#define COPY(name, To, to_end, From, from_end)                                                     \
    SIM_CALL(name, _v2, CONTEXT, (To to, From from, size_t size), (to, from, size)) {              \
        return wait_unless(submit(from_end(from), to_end(to), size, 1, 0, 0));                     \
    }                                                                                              \
    SIM_CALL(name##Async, _v2, CONTEXT, (To to, From from, size_t size, sim_handle stream),        \
             (to, from, size, stream)) {                                                           \
        return submit(from_end(from), to_end(to), size, 1, 0, stream);                             \
    }

COPY(cuMemcpyHtoD, uint64_t, ON_DEVICE, const void *, ON_HOST)
COPY(cuMemcpyDtoH, void *, ON_HOST, uint64_t, ON_DEVICE)
COPY(cuMemcpyDtoD, uint64_t, ON_DEVICE, uint64_t, ON_DEVICE)

static int submit_rows(const copy_shape *shape, sim_handle stream) {
    SIM_VALID(shape && shape->width <= shape->from.pitch && shape->width <= shape->to.pitch);
    return submit(&shape->from, &shape->to, shape->width, shape->height, 0, stream);
}

SIM_CALL(cuMemcpy2D, _v2, CONTEXT, (const copy_shape *shape), (shape)) {
    return wait_unless(submit_rows(shape, 0));
}

SIM_CALL(cuMemcpy2DAsync, _v2, CONTEXT, (const copy_shape *shape, sim_handle stream),
         (shape, stream)) {
    return submit_rows(shape, stream);
}

static int fill(uint64_t address, uint32_t value, size_t size, size_t count, sim_handle stream) {
    SIM_VALID(address % size == 0);
    copy_end to = {.type = DEVICE, .device = address, .pitch = size};
    return submit(NULL, &to, size, count, value, stream);
}

#define FILL(name, Value)                                                                          \
    SIM_CALL(name, _v2, CONTEXT, (uint64_t to, Value value, size_t count), (to, value, count)) {   \
        return fill(to, value, sizeof value, count, 0);                                            \
    }                                                                                              \
    SIM_CALL(name##Async, , CONTEXT, (uint64_t to, Value value, size_t count, sim_handle stream),  \
             (to, value, count, stream)) {                                                         \
        return fill(to, value, sizeof value, count, stream);                                       \
    }

FILL(cuMemsetD8, uint8_t)
FILL(cuMemsetD32, uint32_t)
