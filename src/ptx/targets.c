#include "ptx/targets.h"

#include "base/error.h"

#include <fulmen/ptx.h>

#include <stdio.h>
#include <string.h>

static const fm_ptx_target targets[] = {
    {"sm_70", 70, 70, 96},    {"sm_72", 72, 70, 96},    {"sm_75", 75, 70, 64},
    {"sm_80", 80, 70, 163},   {"sm_86", 86, 71, 99},    {"sm_87", 87, 74, 163},
    {"sm_89", 89, 78, 99},    {"sm_90", 90, 78, 227},   {"sm_90a", 90, 80, 227},
    {"sm_100", 100, 86, 227}, {"sm_103", 103, 88, 227}, {"sm_110", 110, 90, 227},
    {"sm_120", 120, 87, 99},  {"sm_121", 121, 88, 99},
};

const fm_ptx_target *fm_ptx_find_target(const char *name) {
    for (size_t i = 0; name && i < FM_COUNT(targets); i++)
        if (strcmp(targets[i].name, name) == 0) return &targets[i];
    return NULL;
}

const fm_ptx_target *fm_ptx_newest_target(int sm) {
    const fm_ptx_target *newest = NULL;
    for (size_t i = 0; i < FM_COUNT(targets); i++)
        if (targets[i].sm <= sm && !strchr(targets[i].name, 'a')) newest = &targets[i];
    return newest;
}

const char *fulmen_ptx_target_name(int index) {
    return (size_t)index < FM_COUNT(targets) ? targets[index].name : NULL;
}

fulmen_status fulmen_ptx_validate_target(const char *target) {
    if (fm_ptx_find_target(target)) return FULMEN_OK;
    char list[FM_COUNT(targets) * sizeof ", sm_000a"];
    size_t used = 0;
    for (size_t i = 0; i < FM_COUNT(targets); i++)
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "",
                                 targets[i].name);
    return FM_FAIL(FULMEN_INVALID_TARGET, "target %s is not one of those from Volta on: %s",
                   target ? fm_quote(target).text : "NULL", list);
}

fulmen_status fulmen_ptx_validate_version(int version) {
    if ((version >= 70 && version <= 78) || (version >= 80 && version <= 88) || version == 90)
        return FULMEN_OK;
    return FM_INVALID("version is %d, but must be 70 to 78, 80 to 88, or 90 (PTX 7.0 to 9.0)",
                      version);
}
