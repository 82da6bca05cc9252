#include "report.h"

#include <inttypes.h>
#include <json-c/json.h>
#include <math.h>
#include <stdio.h>

static const char QUICK_NOTE[] = "--quick uses small sizes: these are not the benchmark's figures";

void report_heading(const options *o, int ranks) {
    if (o->json) {
        if (o->quick) fprintf(stderr, "stowage-bench: %s\n", QUICK_NOTE);
        return;
    }
    printf("Stowage %s on %d rank%s: the slowest rank's time, median of %d rounds\n",
           stow_version(), ranks, ranks == 1 ? "" : "s", ROUNDS);
    if (o->quick) puts(QUICK_NOTE);
    fflush(stdout);
}

static double speedup(const outcome *result, int i) {
    return result->rivals[i].seconds / result->stowage.seconds;
}

static void add_text(json_object *line, const char *key, const char *text) {
    json_object_object_add(line, key, text ? json_object_new_string(text) : NULL);
}

/* To six digits, which is more than a timing has; null if it is not finite. */
static void add_figure(json_object *line, const char *key, double value) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.6g", value);
    json_object_object_add(line, key,
                           isfinite(value) ? json_object_new_double_s(value, digits) : NULL);
}

static void add_if_true(json_object *line, const char *key, bool is_true) {
    if (is_true) json_object_object_add(line, key, json_object_new_boolean(true));
}

static void print_json(const bench_case *c, const work *w, const outcome *result, int i,
                       bool quick) {
    const score *theirs = &result->rivals[i];
    const bool missing = !c->rivals[i].contender;
    json_object *line = json_object_new_object();
    add_text(line, "case", c->name);
    add_figure(line, "seconds", result->stowage.seconds);
    add_text(line, "rival", c->rivals[i].name);
    add_figure(line, "rival_seconds", missing ? NAN : theirs->seconds);
    add_figure(line, "speedup", missing ? NAN : speedup(result, i));
    add_figure(line, "target", c->target > 0 ? c->target : NAN);
    add_text(line, "rival_version", theirs->version);
    add_text(line, "rival_variant", theirs->variant);
    json_object_object_add(line, "ranks", json_object_new_int(w->ranks));
    add_if_true(line, "missing", missing);
    add_if_true(line, "wrong", result->stowage.wrong || theirs->wrong);
    add_if_true(line, "quick", quick);
    puts(json_object_to_json_string_ext(line,
                                        JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(line);
}

static void print_name_and_time(const char *name, double seconds) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    int unit = 0;
    for (; seconds < 1 && unit < 3; unit++) seconds *= 1000;
    printf("  %-24s %7.2f %-2s", name, seconds, units[unit]);
}

static void print_rival_row(const bench_case *c, const outcome *result, int i) {
    const score *theirs = &result->rivals[i];
    if (!c->rivals[i].contender) {
        printf("  %-24s    missing\n", c->rivals[i].name);
        return;
    }
    print_name_and_time(c->rivals[i].name, theirs->seconds);
    printf(" %8.2fx  %s", speedup(result, i), theirs->version);
    if (theirs->variant) printf(", %s", theirs->variant);
    puts(theirs->wrong ? "  WRONG RESULT" : "");
}

static const char *verdict(const bench_case *c, const outcome *result) {
    double lowest = INFINITY;
    bool wrong = result->stowage.wrong, incomplete = false;
    for (int i = 0; i < rival_count(c); i++) {
        wrong |= result->rivals[i].wrong;
        if (c->rivals[i].contender)
            lowest = fmin(lowest, speedup(result, i));
        else
            incomplete = true;
    }
    if (wrong) return "not judged, as a result is wrong";
    if (isinf(lowest)) return "not judged, as no rival is built in";
    if (lowest < c->target) return "MISSED";
    return incomplete ? "met against the rivals that are built in" : "met";
}

static void print_table(const bench_case *c, const work *w, const outcome *result) {
    printf("\n%s: %s (", c->name, c->summary);
    for (int a = 0; a < w->ndim; a++) printf("%s%" PRId64, a ? " x " : "", w->shape[a]);
    puts(" float64)");
    print_name_and_time("Stowage", result->stowage.seconds);
    if (c->target > 0)
        printf("   target %gx: %s\n", c->target, verdict(c, result));
    else
        puts(c->target_needs_gpu ? "   no target, as the device is no GPU" : "   no target");
    for (int i = 0; i < rival_count(c); i++) print_rival_row(c, result, i);
}

static void warn_if_wrong(const bench_case *c, const char *name, const score *s) {
    if (s->wrong) fprintf(stderr, "stowage-bench: %s: wrong result from %s\n", c->name, name);
}

void report_case(const options *o, const bench_case *c, const work *w, const outcome *result) {
    if (o->json)
        for (int i = 0; i < rival_count(c); i++) print_json(c, w, result, i, o->quick);
    else
        print_table(c, w, result);
    fflush(stdout);
    warn_if_wrong(c, "Stowage", &result->stowage);
    for (int i = 0; i < rival_count(c); i++)
        warn_if_wrong(c, c->rivals[i].name, &result->rivals[i]);
}
