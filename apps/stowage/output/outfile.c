#include "output/outfile.h"

#include "output/say.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *_Atomic unfinished;

static void remove_and_stop(int number) {
    const char *draft = unfinished;
    if (draft) unlink(draft);
    raise(number);
}

/* A subcommand that defers these signals closes the file itself. */
static void remove_when_stopped(void) {
    static const int stops[] = {SIGHUP, SIGINT, SIGTERM};
    struct sigaction before, action = {.sa_handler = remove_and_stop, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; i < sizeof stops / sizeof *stops; i++)
        if (sigaction(stops[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(stops[i], &action, NULL);
}

static bool cannot_write(const outfile *out) {
    return fail("cannot write %s: %s", out->path, strerror(errno));
}

static FILE *open_draft(outfile *out) {
    const char *slash = strrchr(out->target, '/');
    out->draft =
        formatted("%.*s.stowage-XXXXXX", slash ? (int)(slash + 1 - out->target) : 0, out->target);
    remove_when_stopped();
    int descriptor = mkstemp(out->draft);
    if (descriptor < 0) return NULL;
    unfinished = out->draft;
    mode_t mask = umask(0);
    umask(mask);
    fchmod(descriptor, 0666 & ~mask);
    return fdopen(descriptor, "wb");
}

static void forget_draft(outfile *out, bool was_renamed) {
    if (unfinished && !was_renamed) unlink(unfinished);
    unfinished = NULL;
    free(out->draft);
    free(out->target);
}

bool outfile_open(const char *path, outfile *out) {
    struct stat about;
    *out = (outfile){.path = path};
    if (stat(path, &about) != 0)
        out->target = formatted("%s", path);
    else if (S_ISREG(about.st_mode))
        out->target = realpath(path, NULL);
    out->stream = out->target ? open_draft(out) : fopen(path, "wb");
    if (out->stream) return true;
    cannot_write(out);
    forget_draft(out, false);
    return false;
}

bool outfile_write(outfile *out, const void *data, size_t bytes) {
    return fwrite(data, 1, bytes, out->stream) == bytes || cannot_write(out);
}

bool outfile_close(outfile *out, bool is_whole) {
    if (is_whole && (fflush(out->stream) != 0 || ferror(out->stream) ||
                     (out->draft && fsync(fileno(out->stream)) != 0)))
        is_whole = cannot_write(out);
    if (fclose(out->stream) != 0 && is_whole) is_whole = cannot_write(out);
    if (is_whole && out->draft && rename(out->draft, out->target) != 0)
        is_whole = cannot_write(out);
    forget_draft(out, is_whole);
    return is_whole;
}
