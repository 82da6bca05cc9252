#include "report.h"

#include <inttypes.h>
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

/* A device's name is its driver's, which may put anything printable there. */
static void print_json_text(const char *key, const char *text) {
    printf(", \"%s\": %s", key, text ? "\"" : "null");
    if (!text) return;
    for (; *text; text++) printf("%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
    putchar('"');
}

static void print_json(const bench_case *c, const work *w, const outcome *result, int i,
                       bool quick) {
    const score *theirs = &result->rivals[i];
    bool missing = !c->rivals[i].contender;
    printf("{\"case\": \"%s\", \"seconds\": %.6g", c->name, result->stowage.seconds);
    print_json_text("rival", c->rivals[i].name);
    if (missing)
        printf(", \"rival_seconds\": null, \"speedup\": null");
    else
        printf(", \"rival_seconds\": %.6g, \"speedup\": %.6g", theirs->seconds, speedup(result, i));
    if (c->target > 0)
        printf(", \"target\": %g", c->target);
    else
        printf(", \"target\": null");
    print_json_text("rival_version", theirs->version);
    print_json_text("rival_variant", theirs->variant);
    printf(", \"ranks\": %d", w->ranks);
    if (missing) printf(", \"missing\": true");
    if (result->stowage.wrong || theirs->wrong) printf(", \"wrong\": true");
    if (quick) printf(", \"quick\": true");
    puts("}");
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
