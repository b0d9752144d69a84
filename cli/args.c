#include "args.h"

#include "report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const guards[] = {
    [FULMEN_GUARD_OFF] = "off", [FULMEN_GUARD_FAST] = "fast", [FULMEN_GUARD_FULL] = "full"};

static const char *const backends[] = {[FULMEN_BACKEND_CPU] = "cpu",
                                       [FULMEN_BACKEND_WGPU] = "wgpu",
                                       [FULMEN_BACKEND_CUDA] = "cuda",
                                       [FULMEN_BACKEND_AUTO] = "auto"};

static const char *const precisions[] = {
    [FULMEN_PRECISION_EXACT] = "exact", [FULMEN_PRECISION_INT8] = "int8"};

static const char *const types[] = {
    [FULMEN_F32] = "f32",       [FULMEN_F64] = "f64",    [FULMEN_F16] = "f16",
    [FULMEN_BF16] = "bf16",     [FULMEN_Q4_0] = "q4_0",  [FULMEN_Q4_1] = "q4_1",
    [FULMEN_Q5_0] = "q5_0",     [FULMEN_Q5_1] = "q5_1",  [FULMEN_Q8_0] = "q8_0",
    [FULMEN_Q2_K] = "q2_k",     [FULMEN_Q3_K] = "q3_k",  [FULMEN_Q4_K] = "q4_k",
    [FULMEN_Q5_K] = "q5_k",     [FULMEN_Q6_K] = "q6_k",  [FULMEN_IQ4_NL] = "iq4_nl",
    [FULMEN_IQ4_XS] = "iq4_xs", [FULMEN_MXFP4] = "mxfp4"};

/* An abbreviation would stop working once another flag began with it. */
static bool is_spelled_out(char **argv, const char *name) {
    const char *argument = argv[optind - (optarg == argv[optind - 1] ? 2 : 1)];
    const size_t length = strcspn(argument, "=");
    if (length == strlen(name) + 2) return true;
    report_usage(argv[0], "unknown option '%.*s'; did you mean '--%s'?", (int)length, argument,
                 name);
    return false;
}

int next_option(int argc, char **argv, const char *letters, const struct option *options) {
    int before = optind, place = -1;
    int option = getopt_long(argc, argv, letters, options, &place);
    if (option != '?' && option != ':')
        return place < 0 || is_spelled_out(argv, options[place].name) ? option : '?';

    /* Inside a group of letters, optind has not yet passed the argument at fault. */
    const char *argument = argv[optind - 1];
    bool is_long = optind > before && strncmp(argument, "--", 2) == 0;
    if (option == ':') {
        report_usage(argv[0], "option '%s' needs a value", argument);
    } else if (!is_long) {
        report_usage(argv[0], "unknown option '-%c'", optopt);
    } else if (optopt) {
        report_usage(argv[0], "option '%.*s' takes no value", (int)strcspn(argument, "="),
                     argument);
    } else {
        report_usage(argv[0], "unknown option '%s'", argument);
    }
    return '?';
}

bool parse_integer(const char *text, int64_t min, int64_t max, int64_t *value) {
    if (!*text || text[strspn(text, "0123456789")]) return false;
    errno = 0;
    long long number = strtoll(text, NULL, 10);
    if (errno || number < min || number > max) return false;
    *value = number;
    return true;
}

bool parse_threads(const char *command, const char *text, int *threads) {
    int64_t count = 0;
    if (!parse_integer(text, 1, FULMEN_MAX_THREADS, &count)) {
        report_usage(command, "--threads takes a whole number from 1 to %d, not '%s'",
                     FULMEN_MAX_THREADS, text);
        return false;
    }
    *threads = (int)count;
    return true;
}

bool parse_kernel(const char *command, const char *name, fulmen_kernel_info *kernel) {
    for (int i = 0; i < fulmen_kernel_count(); i++) {
        *kernel = (fulmen_kernel_info){.size = sizeof *kernel};
        if (fulmen_get_kernel(i, kernel) == FULMEN_OK && strcmp(kernel->name, name) == 0) {
            return true;
        }
    }
    report_usage(command, "unknown kernel '%s'; 'fulmen info' lists the kernels", name);
    return false;
}

int parse_word(const char *command, const char *flag, const char *text, const char *const *words,
               int count) {
    char list[256] = "";
    for (int i = 0; i < count; i++) {
        if (!words[i]) continue;
        if (strcasecmp(text, words[i]) == 0) return i;
        size_t used = strlen(list);
        const char *joint = i == count - 1 ? " or " : ", ";
        snprintf(list + used, sizeof list - used, "%s%s", used ? joint : "", words[i]);
    }
    report_usage(command, "%s takes %s, not '%s'", flag, list, text);
    return -1;
}

bool parse_guard(const char *command, const char *text, fulmen_guard *guard) {
    int place = parse_word(command, "--guard", text, guards, sizeof guards / sizeof *guards);
    if (place >= 0) *guard = (fulmen_guard)place;
    return place >= 0;
}

bool parse_guard_tolerance(const char *command, const char *text, double *tolerance) {
    char *end = NULL;
    double value = strtod(text, &end);
    if (*end || !(value > 0 && value <= 1)) {
        report_usage(command, "--guard-tolerance takes a number above 0 and up to 1, not '%s'",
                     text);
        return false;
    }
    *tolerance = value;
    return true;
}

bool parse_backend(const char *command, const char *text, fulmen_backend *backend) {
    int place =
        parse_word(command, "--backend", text, backends, sizeof backends / sizeof *backends);
    if (place >= 0) *backend = (fulmen_backend)place;
    return place >= 0;
}

bool parse_precision(const char *command, const char *text, fulmen_precision *precision) {
    int place = parse_word(command, "--precision", text, precisions,
                           sizeof precisions / sizeof *precisions);
    if (place >= 0) *precision = (fulmen_precision)place;
    return place >= 0;
}

bool parse_type_name(const char *command, const char *flag, const char *text, fulmen_type last,
                     fulmen_type *type) {
    int place = parse_word(command, flag, text, types, (int)last + 1);
    if (place >= 0) *type = (fulmen_type)place;
    return place >= 0;
}

const char *guard_word(fulmen_guard guard) {
    return guards[guard];
}

const char *backend_word(fulmen_backend backend) {
    return backends[backend];
}

const char *precision_word(fulmen_precision precision) {
    return precisions[precision];
}

const char *type_word(fulmen_type type) {
    return types[type];
}
