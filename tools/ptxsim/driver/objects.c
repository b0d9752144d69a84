/* The table of everything that has a handle. */
#include "driver.h"

#include <stdlib.h>

sim_object *sim_create(sim_object_kind kind, sim_object *owner) {
    static sim_handle last_handle = 0x1000;
    sim_object *object = calloc(1, sizeof *object);
    if (!object) return NULL;
    object->next = sim.objects;
    object->handle = last_handle += 16;
    object->kind = kind;
    object->owner = owner;
    return sim.objects = object;
}

sim_object *sim_find(sim_object_kind kind, sim_handle handle) {
    for (sim_object *object = sim.objects; object; object = object->next)
        if (object->handle == handle && object->kind == kind) return object;
    return NULL;
}

static void release(sim_object *object) {
    if (object->kind == SIM_MODULE) sim_unload(&object->module);
    if (object->kind == SIM_ALLOCATION || object->kind == SIM_PINNED)
        free(object->allocation.bytes);
    while (object->kind == SIM_CONTEXT && object->context.queue) {
        sim_work *work = object->context.queue;
        object->context.queue = work->next;
        free(work);
    }
    free(object);
}

static bool belongs_to(const sim_object *object, const sim_object *owner) {
    while (object && object != owner)
        object = object->owner;
    return object;
}

/* The table is newest first, so an object goes before its owner. */
void sim_destroy(sim_object *object) {
    for (sim_object **link = &sim.objects; *link;) {
        sim_object *candidate = *link;
        if (!belongs_to(candidate, object)) {
            link = &candidate->next;
            continue;
        }
        bool last = candidate == object;
        *link = candidate->next;
        release(candidate);
        if (last) return;
    }
}
