#include "llm/hub/download.h"

#include "llm/failure.h"
#include "llm/text.h"

#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha1.h>
#include <nettle/sha2.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LISTING_BYTES = 16 << 20,
    PATIENCE_SECONDS = 60,
    MOST_REDIRECTS = 10,
    LONGEST_PATH = 200
};

typedef struct transfer {
    FILE *stream;
    const char *name;
    int64_t held, most; /* bytes */
    bool shows_progress;
    int write_error;
} transfer;

static size_t receive(char *data, size_t one, size_t bytes, void *client) {
    transfer *t = client;
    const int64_t before = t->held;
    t->held += (int64_t)bytes;
    if (t->held > t->most) return 0;
    if (t->shows_progress && t->held >> 20 != before >> 20)
        fprintf(stderr, "\r%s: %" PRId64 " of %" PRId64 " MiB", t->name, t->held >> 20,
                t->most >> 20);
    const size_t written = fwrite(data, one, bytes, t->stream);
    if (written != bytes) t->write_error = errno;
    return written;
}

static const char *setting(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

/* libcurl itself keeps a bearer token from any other host, port or scheme that a redirect names. */
static CURLcode perform(CURL *curl, const char *url, transfer *t, char error[CURL_ERROR_SIZE]) {
    const char *token = setting("HF_TOKEN", NULL), *authorities = setting("CURL_CA_BUNDLE", NULL);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR,
                     strncmp(url, "http:", 5) == 0 ? "http,https" : "https");
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "fulmen");
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)PATIENCE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)PATIENCE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)t->held);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, t);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, error);
    if (authorities) curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
    if (token) {
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, token);
    }
    CURLcode code = curl_easy_perform(curl);
    if (code == CURLE_RANGE_ERROR && ftruncate(fileno(t->stream), 0) == 0) {
        t->held = 0; /* the server sends only whole files */
        curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)0);
        code = curl_easy_perform(curl);
    }
    return code;
}

static bool fetch(const char *area, const char *repository, const char *view, const char *tail,
                  transfer *t) {
    const char *hub = setting("HF_ENDPOINT", "https://huggingface.co");
    const int length = (int)strlen(hub) - (hub[strlen(hub) - 1] == '/');
    char *url = format_text("%.*s%s/%s/%s/main%s%s", length, hub, area, repository, view,
                            *tail == '?' ? "" : "/", tail);
    if (!url) return false;
    CURL *curl = curl_easy_init();
    char error[CURL_ERROR_SIZE] = "libcurl cannot start";
    long status = 0;
    const CURLcode code = curl ? perform(curl, url, t, error) : CURLE_FAILED_INIT;
    if (curl) curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(curl);
    free(url);
    if (t->shows_progress) fputs("\r\033[K", stderr);
    if (fflush(t->stream) != 0) t->write_error = errno;
    if (t->write_error) return FAIL("cannot store %s: %s", t->name, strerror(t->write_error));
    if (t->held > t->most)
        return FAIL("the hub sent more than %" PRId64 " bytes for %s", t->most, t->name);
    if (status == 401 || status == 403 || status == 404)
        return FAIL("the hub does not give out %s (HTTP %ld); check the name, and set HF_TOKEN if "
                    "the model is private or gated",
                    t->name, status);
    return code == CURLE_OK ||
           FAIL("cannot fetch %s: %s", t->name, *error ? error : curl_easy_strerror(code));
}

json_t *list_repository(const char *repository) {
    char *text = NULL;
    size_t bytes = 0;
    transfer t = {open_memstream(&text, &bytes), repository, .most = MOST_LISTING_BYTES};
    const bool is_here = t.stream ? fetch("/api/models", repository, "tree", "?recursive=true", &t)
                                  : FAIL("out of memory");
    if (t.stream) fclose(t.stream);
    json_t *listing = is_here ? json_loadb(text, bytes, 0, NULL) : NULL;
    free(text);
    if (json_is_array(listing)) return listing;
    if (is_here) report_error("the hub's answer for %s is not a list of files", repository);
    json_decref(listing);
    return NULL;
}

bool is_plain_path(const char *path) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-/";
    const size_t length = strlen(path);
    return length && length <= LONGEST_PATH && strspn(path, plain) == length &&
           !strchr("./", path[0]) && path[length - 1] != '/' && !strstr(path, "/.") &&
           !strstr(path, "//");
}

bool read_entry(const json_t *entry, hub_file *file) {
    const json_t *large = json_object_get(entry, "lfs"), *size = json_object_get(entry, "size");
    const char *type = json_string_value(json_object_get(entry, "type"));
    *file =
        (hub_file){json_string_value(json_object_get(entry, "path")),
                   json_string_value(json_object_get(json_is_object(large) ? large : entry, "oid")),
                   json_integer_value(size), json_is_object(large)};
    return type && strcmp(type, "file") == 0 && file->path && is_plain_path(file->path) &&
           file->hash && json_is_integer(size) && file->bytes >= 0;
}

static bool holds(const char *path, const hub_file *file) {
    FILE *stream = fopen(path, "rb");
    if (!stream) return false;
    const struct nettle_hash *hash = file->is_large ? &nettle_sha256 : &nettle_sha1;
    union {
        struct sha1_ctx small;
        struct sha256_ctx large;
    } state;
    uint8_t data[1 << 16];
    hash->init(&state);
    if (!file->is_large)
        hash->update(&state,
                     1 + (size_t)snprintf((char *)data, sizeof data, "blob %" PRId64, file->bytes),
                     data);
    while (!feof(stream) && !ferror(stream))
        hash->update(&state, fread(data, 1, sizeof data, stream), data);
    fclose(stream);
    hash->digest(&state, hash->digest_size, data);
    char digits[2 * SHA256_DIGEST_SIZE + 1] = "";
    for (size_t i = 0; i < hash->digest_size; i++)
        snprintf(digits + 2 * i, 3, "%02x", data[i]);
    return strcmp(digits, file->hash) == 0;
}

static bool complete(const char *repository, const hub_file *file, const char *partial) {
    transfer t = {fopen(partial, "ab"), file->path, .most = file->bytes,
                  .shows_progress = isatty(STDERR_FILENO)};
    if (!t.stream) return FAIL("cannot write %s: %s", partial, strerror(errno));
    t.held = ftello(t.stream);
    fprintf(stderr, "%s %s (%.1f MiB)\n", t.held ? "Resuming" : "Fetching", file->path,
            (double)file->bytes / (1 << 20));
    bool done = t.held >= t.most || fetch("", repository, "resolve", file->path, &t);
    if (done && t.held < t.most)
        done =
            FAIL("%s ended after %" PRId64 " of its %" PRId64 " bytes", file->path, t.held, t.most);
    if (done && fsync(fileno(t.stream)) != 0)
        done = FAIL("cannot write %s: %s", partial, strerror(errno));
    fclose(t.stream);
    const bool is_damaged = done && !holds(partial, file);
    if (is_damaged || t.held > t.most) unlink(partial);
    return is_damaged
               ? FAIL("%s does not have the hash that the hub lists, and was dropped; try again",
                      file->path)
               : done;
}

bool download(const char *repository, const hub_file *file, const char *target) {
    if (holds(target, file)) return true;
    char *partial = format_text("%s.part", target);
    const bool done =
        partial && complete(repository, file, partial) &&
        (rename(partial, target) == 0 || FAIL("cannot write %s: %s", target, strerror(errno)));
    free(partial);
    return done;
}
