/* Describing datasets, whichever files they lie in. The external links are for other tools: the
 * library goes by the table of links, and looks only inside the shelf. */
#include "shelf/format/format.h"

typedef STOW_LIST(stow_dataset *) datasets;

static int by_file(const void *a, const void *b, void *copy) {
    return stow_compare_file_ids(&(*(stow_dataset *const *)a)->copies[*(int *)copy].file,
                                 &(*(stow_dataset *const *)b)->copies[*(int *)copy].file);
}

static stow_status locate(const stow_directory *directory, const stow_file *own,
                          stow_dataset *const *first, int64_t count, int copy) {
    const stow_file_id *id = &(*first)->copies[copy].file;
    if (!id->is_linked) return stow_format_locate(own, first, count, copy);
    stow_file file;
    STOW_TRY(stow_open_stored(directory, id, &file));
    stow_status status = stow_format_locate(&file, first, count, copy);
    stow_file_drop(&file);
    return status;
}

/* Each file is opened once. Damage is left for the caller to find, and so is any fault of a spare
 * that is not needed: the next commit writes another. */
static stow_status locate_copies(const stow_directory *directory, const stow_file *own,
                                 datasets *list, int copy) {
    qsort_r((void *)list->items, (size_t)list->count, sizeof(void *), by_file, &copy);
    for (int64_t first = 0, end = 0; first < list->count; first = end) {
        bool is_needed = false;
        while (end < list->count &&
               by_file((void *)&list->items[first], (void *)&list->items[end], &copy) == 0)
            is_needed |= !list->items[end++]->description;
        if (list->items[first]->copies[copy].file.generation == 0) continue;
        stow_status status = locate(directory, own, list->items + first, end - first, copy);
        if (is_needed && status != STOW_ERR_DAMAGED) STOW_TRY(status);
    }
    return STOW_OK;
}

stow_status stow_format_describe(const stow_directory *directory, const stow_file *own,
                                 const stow_catalog *catalog, stow_dataset *dataset) {
    datasets list = {0};
    stow_status status = STOW_OK;
    for (int64_t i = 0; i < (dataset ? 1 : catalog->datasets.count) && status == STOW_OK; i++) {
        stow_dataset *wanted = dataset ? dataset : catalog->datasets.items[i];
        if (!wanted->description) status = STOW_APPEND(&list, wanted);
    }
    for (int copy = 0; copy < 2 && list.count > 0 && status == STOW_OK; copy++)
        status = locate_copies(directory, own, &list, copy);
    /* Trying it alone names the cause, or passes by the damage of a neighbour. */
    STOW_FOR_EACH(lost, list)
        if (status == STOW_OK && !(*lost)->description)
            status =
                stow_explain(locate(directory, own, lost, 1, 0), "\"%s\" of generation %" PRId64,
                             (*lost)->name, stow_catalog_number(catalog));
    free((void *)list.items);
    return status;
}
