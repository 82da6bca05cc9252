#include "output/outfile.h"

#include "base/text.h"
#include "output/say.h"

#include <errno.h>
#include <fcntl.h>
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
    static const int stops[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ};
    struct sigaction before, action = {.sa_handler = remove_and_stop, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; i < sizeof stops / sizeof *stops; i++)
        if (sigaction(stops[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(stops[i], &action, NULL);
}

static bool cannot_write(const outfile *out) {
    return fail("cannot write %s: %s", out->path, strerror(errno));
}

static phrase path_of_descriptor(int descriptor) {
    phrase path = {""};
    extend(&path, "/proc/self/fd/%d", descriptor);
    return path;
}

/* Not every file system has such files, and naming one needs /proc. */
static int open_nameless(const char *directory) {
    int descriptor = open(*directory ? directory : ".", O_TMPFILE | O_WRONLY, 0666);
    if (descriptor < 0 || access(path_of_descriptor(descriptor).text, F_OK) == 0) return descriptor;
    close(descriptor);
    return -1;
}

static int open_named(outfile *out) {
    int descriptor = mkstemp(out->draft);
    if (descriptor >= 0) unfinished = out->draft;
    return descriptor;
}

static FILE *open_draft(outfile *out) {
    const char *slash = strrchr(out->target, '/');
    char *directory = formatted("%.*s", slash ? (int)(slash + 1 - out->target) : 0, out->target);
    out->draft = formatted("%s.stowage-XXXXXX", directory);
    remove_when_stopped();
    int descriptor = open_nameless(directory);
    free(directory);
    out->is_nameless = descriptor >= 0;
    if (!out->is_nameless && (descriptor = open_named(out)) < 0) return NULL;
    mode_t mask = umask(0);
    umask(mask);
    if (!out->is_nameless) fchmod(descriptor, 0666 & ~mask);
    return fdopen(descriptor, "wb");
}

/* A link cannot replace the target, so it takes a name that mkstemp() has found free. */
static bool name_draft(outfile *out) {
    int placeholder = open_named(out);
    return placeholder >= 0 && close(placeholder) == 0 && unlink(out->draft) == 0 &&
           linkat(AT_FDCWD, path_of_descriptor(fileno(out->stream)).text, AT_FDCWD, out->draft,
                  AT_SYMLINK_FOLLOW) == 0;
}

static bool settle_draft(outfile *out) {
    return fsync(fileno(out->stream)) == 0 && (!out->is_nameless || name_draft(out));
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
    if (is_whole &&
        (fflush(out->stream) != 0 || ferror(out->stream) || (out->draft && !settle_draft(out))))
        is_whole = cannot_write(out);
    if (fclose(out->stream) != 0 && is_whole) is_whole = cannot_write(out);
    if (is_whole && out->draft && rename(out->draft, out->target) != 0)
        is_whole = cannot_write(out);
    forget_draft(out, is_whole);
    return is_whole;
}
