/* The roofline as SVG: speed against flops a byte, both on log scales. */
#include "args.h"
#include "plan/forecast.h"
#include "report.h"

#include <math.h>
#include <string.h>

enum {
    WIDTH = 760,
    LEFT = 76,
    RIGHT = WIDTH - 28,
    TOP = 76,
    BOTTOM = 416,
    LEGEND = BOTTOM + 70,
    LINE = 22
};

/* Okabe and Ito's colours, which the colour-blind can tell apart. */
static const char *const colours[] = {[FULMEN_BACKEND_CPU] = "#0072b2",
                                      [FULMEN_BACKEND_WGPU] = "#d55e00",
                                      [FULMEN_BACKEND_CUDA] = "#009e73"};

/* From 10^low to 10^high. */
typedef struct axis {
    int low, high;
} axis;

typedef struct chart {
    FILE *svg;
    axis x, y;
    double intensity; /* the call's */
} chart;

static double share_of(axis range, double value) {
    return (log10(value) - range.low) / (range.high - range.low);
}

static double x_of(const chart *c, double intensity) {
    return LEFT + (RIGHT - LEFT) * share_of(c->x, intensity);
}

static double y_of(const chart *c, double gflops) {
    return BOTTOM - (BOTTOM - TOP) * share_of(c->y, gflops);
}

/* With a margin, so that nothing lies on the frame. */
static void include(axis *range, double value) {
    range->low = (int)fmin(range->low, floor(log10(value) - 0.15));
    range->high = (int)fmax(range->high, ceil(log10(value) + 0.15));
}

static void fit(chart *c, const forecast *self) {
    c->x = c->y = (axis){INT16_MAX, INT16_MIN};
    include(&c->x, c->intensity);
    for (const fulmen_prediction *p = self->on; p <= &self->on[LAST_BACKEND]; p++) {
        if (!p->size) continue;
        const double ridge = p->roof_gflops / p->roof_gbps;
        include(&c->x, ridge / 2), include(&c->x, ridge * 2);
        include(&c->y, p->roof_gflops), include(&c->y, p->roof_gflops / 4),
            include(&c->y, gflops_of(p));
    }
}

/* U+FFFE and U+FFFF */
static bool is_barred_from_xml(const unsigned char *at) {
    return at[0] == 0xef && at[1] == 0xbf && at[2] >= 0xbe;
}

/* What XML cannot hold, such as control characters and bytes that are not UTF-8, is spelt \xNN. */
static void put_text(FILE *svg, const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        const int length = printable_length(at);
        if (!length || is_barred_from_xml(at))
            fprintf(svg, "\\x%02x", *at++);
        else if (strchr("<>&", *at))
            fprintf(svg, "&#%d;", *at++);
        else
            fwrite(at, 1, (size_t)length, svg), at += length;
    }
}

/* Every power of ten, unless the labels would collide. */
static int step_of(axis range) {
    return 1 + (range.high - range.low) / 12;
}

static void draw_axes(const chart *c) {
    for (int power = c->x.low; power <= c->x.high; power += step_of(c->x)) {
        const double value = pow(10, power), x = x_of(c, value);
        fprintf(c->svg,
                "<path d='M%.1f %dV%d' stroke='#e3e3e3'/><text x='%.1f' y='%d' "
                "text-anchor='middle'>%.7g</text>\n",
                x, TOP, BOTTOM, x, BOTTOM + 18, value);
    }
    for (int power = c->y.low; power <= c->y.high; power += step_of(c->y)) {
        const double value = pow(10, power), y = y_of(c, value);
        fprintf(c->svg,
                "<path d='M%d %.1fH%d' stroke='#e3e3e3'/><text x='%d' y='%.1f' "
                "text-anchor='end'>%.7g</text>\n",
                LEFT, y, RIGHT, LEFT - 7, y + 4, value);
    }
    fprintf(c->svg, "<text x='%d' y='%d' text-anchor='middle'>flops a byte</text>\n",
            (LEFT + RIGHT) / 2, BOTTOM + 38);
    fprintf(c->svg,
            "<text transform='translate(16 %d) rotate(-90)' text-anchor='middle'>GFLOP/s</text>\n",
            (TOP + BOTTOM) / 2);
    const double x = x_of(c, c->intensity);
    fprintf(c->svg,
            "<path d='M%.1f %dV%d' stroke='#888' stroke-dasharray='3 4'/><text x='%.1f' y='%d' "
            "text-anchor='middle'>this call</text>\n",
            x, TOP, BOTTOM, x, TOP - 6);
}

static void draw_roof(const chart *c, const fulmen_prediction *p) {
    const double start = fmax(pow(10, c->x.low), pow(10, c->y.low) / p->roof_gbps);
    fprintf(c->svg,
            "<path class='roof' d='M%.1f %.1fL%.1f %.1fH%d' fill='none' stroke='%s' "
            "stroke-width='2'/>\n",
            x_of(c, start), y_of(c, start * p->roof_gbps), x_of(c, p->roof_gflops / p->roof_gbps),
            y_of(c, p->roof_gflops), RIGHT, colours[p->backend]);
}

/* Each back end has its own size, so that none hides another. */
static void draw_dot(const chart *c, double x, double y, fulmen_backend backend, bool is_chosen) {
    fprintf(c->svg,
            "<circle cx='%.1f' cy='%.1f' r='%.1f' fill='%s' stroke='%s' stroke-width='2'/>\n", x, y,
            9 - 1.8 * backend, is_chosen ? colours[backend] : "none", colours[backend]);
}

static void draw_call(const chart *c, const forecast *self, const fulmen_prediction *p,
                      int legend_y) {
    const bool is_chosen = p->backend == self->choice.backend;
    const char *name = hardware_name(&self->machine, p->backend);
    draw_dot(c, x_of(c, c->intensity), y_of(c, gflops_of(p)), p->backend, is_chosen);
    draw_dot(c, LEFT + 6, legend_y - 4, p->backend, is_chosen);
    fprintf(c->svg, "<text x='%d' y='%d' font-weight='%s'>%s: %s, bound by %s%s", LEFT + 20,
            legend_y, is_chosen ? "bold" : "normal", backend_word(p->backend),
            duration(p->seconds).text, p->bound, *name ? ", on " : "");
    put_text(c->svg, name);
    fputs("</text>\n", c->svg);
}

void forecast_draw(const forecast *self, FILE *svg) {
    chart c = {.svg = svg, .intensity = self->choice.flops / self->choice.bytes};
    fit(&c, self);
    int height = LEGEND;
    for (int backend = FULMEN_BACKEND_CPU; backend <= LAST_BACKEND; backend++)
        height += self->on[backend].size ? LINE : 0;
    const phrase title = forecast_title(self);
    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='sans-serif' font-size='12' fill='#222' role='img'>\n"
            "<title>Roofline of %s</title>\n<rect width='100%%' height='100%%' fill='#fff'/>\n"
            "<text x='%d' y='26' font-size='16' font-weight='bold'>%s</text>\n"
            "<text x='%d' y='46'>Lines are roofs. Dots are predictions, with copies and launch; "
            "auto chooses the filled one.</text>\n",
            WIDTH, height, WIDTH, height, title.text, LEFT, title.text, LEFT);
    draw_axes(&c);
    for (int backend = FULMEN_BACKEND_CPU; backend <= LAST_BACKEND; backend++)
        if (self->on[backend].size) draw_roof(&c, &self->on[backend]);
    for (int backend = FULMEN_BACKEND_CPU, row = 0; backend <= LAST_BACKEND; backend++)
        if (self->on[backend].size) draw_call(&c, self, &self->on[backend], LEGEND + LINE * row++);
    fputs("</svg>\n", svg);
}
