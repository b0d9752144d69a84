#include "os/clock.h"

#include <windows.h>

int64_t fm_now(void) {
    const int64_t billion = 1000000000;
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    /* Whole seconds go apart, since ticks times a billion would overflow within the hour. */
    return ticks.QuadPart / rate.QuadPart * billion +
           ticks.QuadPart % rate.QuadPart * billion / rate.QuadPart;
}
