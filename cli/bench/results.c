#include "bench/results.h"

#include "args.h"
#include "json.h"
#include "report.h"

#include <fulmen/runtime.h>

#include <math.h>
#include <string.h>

enum { WORST_COUNT = 5, ALL_CLASSES = CLASS_COUNT };

static bool has_rivals(const race *run) {
    return run->contenders[run->count - 1].library != NULL;
}

typedef struct log_sum {
    double sum;
    int count;
} log_sum;

static void add_log(log_sum *total, double value) {
    if (isnan(value)) return;
    total->sum += log(value);
    total->count++;
}

static double geometric_mean(log_sum total) {
    return total.count ? exp(total.sum / total.count) : NAN;
}

/* Returns the number of calls in the class. */
static int class_means(const results *self, int kind, race_row *means) {
    log_sum gflops[MAX_CONTENDERS] = {0}, ratio[MAX_CONTENDERS] = {0};
    log_sum peak = {0}, share = {0}, best = {0};
    int calls = 0;
    for (const race_row *row = self->rows; row < self->rows + self->count; row++) {
        if (kind != ALL_CLASSES && (int)call_classify(&row->call) != kind) continue;
        calls++;
        add_log(&peak, row->peak_gflops);
        add_log(&share, row->peak_share);
        add_log(&best, row->best_ratio);
        for (int who = 0; who < self->race->count; who++) {
            add_log(&gflops[who], row->gflops[who]);
            add_log(&ratio[who], row->ratio[who]);
        }
    }
    *means = (race_row){.peak_gflops = geometric_mean(peak),
                        .peak_share = geometric_mean(share),
                        .best_ratio = geometric_mean(best)};
    for (int who = 0; who < self->race->count; who++) {
        means->gflops[who] = geometric_mean(gflops[who]);
        means->ratio[who] = geometric_mean(ratio[who]);
    }
    return calls;
}

static const char *class_name(int kind) {
    return kind == ALL_CLASSES ? "all" : call_class_name((call_class)kind);
}

/* Against the best rival, else the baseline, else the peak. */
static double score(const race *run, const race_row *row) {
    if (has_rivals(run)) return row->best_ratio;
    return run->count > 1 ? row->ratio[1] : row->peak_share;
}

/* Lowest score first. Returns how many there are. */
static int find_worst(const results *self, const race_row *worst[WORST_COUNT + 1]) {
    int found = 0;
    for (const race_row *row = self->rows; row < self->rows + self->count; row++) {
        double own = score(self->race, row);
        if (isnan(own)) continue;
        int place = found;
        for (; place > 0 && score(self->race, worst[place - 1]) > own; place--)
            worst[place] = worst[place - 1];
        worst[place] = row;
        if (found < WORST_COUNT) found++;
    }
    return found;
}

static int column_width(const contender *who) {
    int length = (int)strlen(who->name);
    return length > 6 ? length : 6;
}

static void print_variant(FILE *table, const fulmen_variant *variant) {
    fprintf(table, ", %s", type_word(variant->type));
    if (variant->kernel) fprintf(table, ", kernel %s", variant->kernel);
    if (variant->backend) fprintf(table, ", back end %s", backend_word(variant->backend));
    if (variant->guard) fprintf(table, ", %s guard", guard_word(variant->guard));
    if (variant->algorithm) fputs(", Strassen", table);
    if (variant->profiled) fputs(", profiled", table);
    if (variant->prepacked) fputs(", prepacked B", table);
}

void results_print_heading(results *self) {
    const race *run = self->race;
    self->label_width = (int)strlen("100000 calls");
    for (size_t i = 0; i < self->count; i++) {
        char label[CALL_LABEL_SIZE];
        call_label(&self->rows[i].call, label);
        if ((int)strlen(label) > self->label_width) self->label_width = (int)strlen(label);
    }
    print_escaped(self->table, self->cpu_name);
    fprintf(self->table, ", %d thread%s", run->threads, run->threads == 1 ? "" : "s");
    print_variant(self->table, &run->contenders[0].variant);
    fputs(run->cold_bytes ? ", cold B\n" : "\n", self->table);
    if (run->count > 1) fputs("Ratios are Fulmen's speed over the other's.\n", self->table);
    fprintf(self->table, "\n%-6s  %-*s  %8s  %6s", "class", self->label_width, "shape", "GFLOP/s",
            "% peak");
    for (int who = 1; who < run->count; who++)
        fprintf(self->table, "  %*s", column_width(&run->contenders[who]),
                run->contenders[who].name);
    fputs(has_rivals(run) ? "    best\n" : "\n", self->table);
    fflush(self->table);
}

static void print_figure(FILE *table, int width, int decimals, double value) {
    if (isnan(value))
        fprintf(table, "  %*s", width, "-");
    else
        fprintf(table, "  %*.*f", width, decimals, value);
}

static void print_line(const results *self, int kind, const char *label, const race_row *row) {
    const race *run = self->race;
    fprintf(self->table, "%-6s  %-*s", class_name(kind), self->label_width, label);
    print_figure(self->table, 8, 2, row->gflops[0]);
    print_figure(self->table, 6, 1, 100 * row->peak_share);
    for (int who = 1; who < run->count; who++)
        print_figure(self->table, column_width(&run->contenders[who]), 3, row->ratio[who]);
    if (has_rivals(run)) print_figure(self->table, 6, 3, row->best_ratio);
    if (row->best) fprintf(self->table, "  %s", run->contenders[row->best].name);
    fputc('\n', self->table);
    fflush(self->table);
}

void results_print_row(const results *self, const race_row *row) {
    char label[CALL_LABEL_SIZE];
    call_label(&row->call, label);
    print_line(self, (int)call_classify(&row->call), label, row);
}

void results_print_summary(const results *self) {
    if (self->count < 2) return;
    fputs("\nGeometric means\n", self->table);
    for (int kind = 0; kind <= ALL_CLASSES; kind++) {
        race_row means;
        int calls = class_means(self, kind, &means);
        char label[32];
        snprintf(label, sizeof label, "%d call%s", calls, calls == 1 ? "" : "s");
        if (calls) print_line(self, kind, label, &means);
    }
    if (self->count <= WORST_COUNT) return;
    fputs("\nWorst calls\n", self->table);
    const race_row *worst[WORST_COUNT + 1];
    int found = find_worst(self, worst);
    for (int i = 0; i < found; i++)
        results_print_row(self, worst[i]);
}

static json_t *figure_json(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

/* Like json_pack(), these pass a lack of memory on as NULL. */
static json_t *append(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0) return array;
    json_decref(array);
    return NULL;
}

static json_t *put(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) == 0) return object;
    json_decref(object);
    return NULL;
}

static json_t *put_figures(json_t *object, const race *run, const race_row *row) {
    json_t *others = json_object();
    for (int who = 1; who < run->count; who++)
        others = put(others, run->contenders[who].name,
                     json_pack("{so so}", "gflops", figure_json(row->gflops[who]), "ratio",
                               figure_json(row->ratio[who])));
    object = put(object, "gflops", figure_json(row->gflops[0]));
    object = put(object, "peak_gflops", figure_json(row->peak_gflops));
    object = put(object, "peak_share", figure_json(row->peak_share));
    object = put(object, "best_ratio", figure_json(row->best_ratio));
    return put(object, "vs", others);
}

static json_t *row_json(const race *run, const race_row *row) {
    char label[CALL_LABEL_SIZE];
    call_label(&row->call, label);
    json_t *object = json_pack("{ss ss ss?}", "shape", label, "class",
                               call_class_name(call_classify(&row->call)), "best",
                               row->best ? run->contenders[row->best].name : NULL);
    return put_figures(object, run, row);
}

json_t *results_json(const results *self) {
    const race *run = self->race;
    json_t *rivals = json_object(), *calls = json_array(), *classes = json_object();
    json_t *worst_labels = json_array();
    for (int who = 1; who < run->count; who++)
        if (run->contenders[who].library)
            rivals =
                put(rivals, run->contenders[who].name, json_text(run->contenders[who].library));
    for (size_t i = 0; i < self->count; i++)
        calls = append(calls, row_json(run, &self->rows[i]));
    for (int kind = 0; kind <= ALL_CLASSES; kind++) {
        race_row means;
        int count = class_means(self, kind, &means);
        if (count)
            classes = put(classes, class_name(kind),
                          put_figures(json_pack("{si}", "calls", count), run, &means));
    }
    const race_row *worst[WORST_COUNT + 1];
    int found = find_worst(self, worst);
    for (int i = 0; i < found; i++) {
        char label[CALL_LABEL_SIZE];
        call_label(&worst[i]->call, label);
        worst_labels = append(worst_labels, json_string(label));
    }
    const fulmen_variant *variant = &run->contenders[0].variant;
    return json_pack("{ss so si si ss ss? ss? ss? sb sb sb sb sb so so so so}", "version",
                     fulmen_version(), "cpu", json_text(self->cpu_name), "threads", run->threads,
                     "rounds", run->rounds, "type", type_word(variant->type), "kernel",
                     variant->kernel, "backend", backend_word(variant->backend), "guard",
                     guard_word(variant->guard), "strassen", variant->algorithm != 0, "profiled",
                     variant->profiled, "prepacked", variant->prepacked, "cold",
                     run->cold_bytes != 0, "ok", !run->failed, "rivals", rivals, "calls", calls,
                     "classes", classes, "worst", worst_labels);
}
