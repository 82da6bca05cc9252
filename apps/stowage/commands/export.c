/* stowage export: a generation as HDF5, an array as .npy, or a time series as XDMF. */
#include "export/export.h"
#include "commands/commands.h"
#include "output/progress.h"
#include "output/say.h"

static bool export_hdf5(const stow_shelf *shelf, const char *path) {
    int64_t count = stow_shelf_count(shelf);
    progress_begin("exporting", 0);
    if (!succeeded(stow_shelf_export(shelf, path))) return false;
    say("wrote %s: generation %" PRId64 ", %" PRId64 " array%s, %s", path,
        stow_shelf_generation(shelf), count, plural(count), size_text(shelf_bytes(shelf)).text);
    return true;
}

static bool export_array(const stow_shelf *shelf, const char *name, const char *path) {
    item it;
    if (!find_item(shelf, name, &it)) return false;
    selection all = select_all(&it.info.spec);
    progress_begin("exporting", it.bytes);
    if (!export_npy(&it, &all, path)) return false;
    say("wrote %s: %s of generation %" PRId64 ", %s", path, name, stow_shelf_generation(shelf),
        type_text(&it.info.spec).text);
    return true;
}

static bool export_generation(place *where, const char *name, const char *path) {
    stow_shelf *shelf = open_for_reading(where, name != NULL);
    if (!shelf) return false;
    bool is_done = name ? export_array(shelf, name, path) : export_hdf5(shelf, path);
    stow_shelf_discard(shelf);
    return is_done;
}

static int run(const arguments *given) {
    const char *name = given->count == 3 ? given->operands[1] : NULL;
    const char *path = given->operands[given->count - 1];
    bool is_npy = ends_with(path, ".npy");
    bool is_xdmf = ends_with(path, ".xmf") || ends_with(path, ".xdmf");
    if (!is_npy && !is_xdmf && !is_hdf5_name(path))
        return misuse(given, "%s must end in .h5, .hdf5, .npy, .xmf or .xdmf", path);
    if (is_npy && !name) return misuse(given, "a .npy file holds one array, so give its name");
    if (name && !is_npy) return misuse(given, "only a .npy file takes the name of an array");
    place where;
    if (!read_place(given, 0, &where)) return EXIT_USAGE;
    bool is_done = is_xdmf ? export_xdmf(&where, path) : export_generation(&where, name, path);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}

const command export_command = {
    .name = "export",
    .summary = "write an HDF5 file, a .npy file, or an XDMF time series for ParaView",
    .usage = "SHELF[@N] OUT.h5\n"
             "SHELF[@N] NAME OUT.npy\n"
             "SHELF[@N] OUT.xmf\n",
    .description =
        "OUT.h5 or OUT.hdf5 gets a whole generation, and needs no other file. OUT.npy gets one\n"
        "array. OUT.xmf or OUT.xdmf describes the 2-D and 3-D arrays of the generations up to N "
        "as\n"
        "a time series, and points to their data on the shelf. OUT is replaced once it is whole.\n",
    .examples = "  stowage export run.shelf@42 final.h5\n"
                "  stowage export run.shelf u u.npy\n"
                "  stowage export run.shelf run.xmf\n",
    .least_operands = 2,
    .most_operands = 3,
    .run = run,
};
