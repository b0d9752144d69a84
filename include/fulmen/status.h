/* Statuses, error text and the version. */
#ifndef FULMEN_STATUS_H
#define FULMEN_STATUS_H

#define FULMEN_VERSION "0.1.0"

#if defined(__GNUC__)
#define FULMEN_API __attribute__((visibility("default")))
#else
#define FULMEN_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* A refused call leaves its outputs untouched. Later releases may add statuses. */
typedef enum fulmen_status {
    FULMEN_OK = 0,
    FULMEN_INVALID_ARGUMENT = 1,
    FULMEN_UNSUPPORTED = 2, /* well formed, but this build or this machine cannot do it */
    FULMEN_OUT_OF_MEMORY = 3,
    FULMEN_WRONG_RESULT = 4,   /* the guard tripped */
    FULMEN_INVALID_TARGET = 5, /* no GPU architecture that Fulmen generates PTX for */
    FULMEN_UNAVAILABLE = 6,    /* a back end's library, driver or device is missing */
    FULMEN_DEVICE_ERROR = 7,
    FULMEN_IO_ERROR = 8, /* a file cannot be opened or mapped */
    FULMEN_BAD_FILE = 9, /* it is damaged, or of another format */
    FULMEN_CANCELLED = 10,
    FULMEN_TOO_LONG = 11 /* a prompt exceeds the context */
} fulmen_status;

/* Why this thread's latest failed call failed; "" before the first. The library owns the text,
 * which lasts until this thread's next failure. */
FULMEN_API const char *fulmen_last_error(void);

/* FULMEN_VERSION of the library that is running. Static text; thread-safe. */
FULMEN_API const char *fulmen_version(void);

#ifdef __cplusplus
}
#endif

#endif
