#include "output/local.h"

#include "base/element.h"
#include "output/json.h"
#include "output/say.h"

bool find_local(const char *path, stow_local_info *info) {
    const stow_status status = stow_local_describe(path, info);
    /* A path that is no shelf gets its complaint from the listing of generations. */
    return status != STOW_ERR_NOT_FOUND && status != STOW_ERR_ARGUMENT && succeeded(status);
}

void print_local(const stow_local_info *info) {
    say_part("local commit");
    if (info->has_step) say_part(" of step %" PRId64, info->step);
    if (info->generation) say_part(" after generation %" PRId64, info->generation);
    say(": %s, made %s by %" PRId64 " rank%s on %" PRId64 " host%s, in %s",
        size_text(info->bytes).text, date_text(info->made).text, info->ranks, plural(info->ranks),
        info->hosts, plural(info->hosts), info->directory);
}

void json_local(const stow_local_info *info) {
    json_optional("parent", info->generation > 0, info->generation, true);
    json_optional("step", info->has_step, info->step, true);
    json_optional("time", info->has_time, info->time, false);
    json_text("made", date_text(info->made).text);
    json_integer("ranks", info->ranks);
    json_integer("hosts", info->hosts);
    json_integer("bytes", info->bytes);
    json_text("directory", info->directory);
}
