#include "import/peek.h"

#include "core/numerics/dtype.h"

#include <stdio.h>

bool stow_peek_has(hid_t object, const char *key) { return H5Aexists(object, key) > 0; }

/* Gives the number of its elements, or 0 if it is absent. */
static int64_t open_attribute(stow_h5 *h5, hid_t object, const char *key, hid_t *handle,
                              hid_t *type) {
    if (h5->status != STOW_OK) return 0;
    htri_t exists = H5Aexists(object, key);
    if (!stow_h5_ok(h5, exists) || !exists) return 0;
    *handle = stow_h5_own(h5, H5Aopen(object, key, H5P_DEFAULT));
    *type = stow_h5_own(h5, H5Aget_type(*handle));
    int64_t count = H5Sget_simple_extent_npoints(stow_h5_own(h5, H5Aget_space(*handle)));
    return stow_h5_ok(h5, count) ? count : 0;
}

stow_text stow_peek_text(stow_h5 *h5, hid_t object, const char *key) {
    stow_text out = {""};
    hid_t handle = H5I_INVALID_HID, type = H5I_INVALID_HID;
    if (open_attribute(h5, object, key, &handle, &type) != 1 || H5Tget_class(type) != H5T_STRING)
        return out;
    if (H5Tis_variable_str(type) > 0) {
        char *text = NULL;
        if (stow_h5_ok(h5, H5Aread(handle, type, (void *)&text)) && text)
            snprintf(out.text, sizeof out.text, "%s", text);
        H5free_memory(text);
        return out;
    }
    hid_t cut = stow_h5_own(h5, H5Tcopy(type));
    if (stow_h5_ok(h5, H5Tset_size(cut, sizeof out.text)) &&
        stow_h5_ok(h5, H5Tset_strpad(cut, H5T_STR_NULLTERM)))
        stow_h5_ok(h5, H5Aread(handle, cut, out.text));
    out.text[sizeof out.text - 1] = '\0';
    return out;
}

stow_peeked_numbers stow_peek_numbers(stow_h5 *h5, hid_t object, const char *key) {
    stow_peeked_numbers out = {0};
    hid_t handle = H5I_INVALID_HID, type = H5I_INVALID_HID;
    int64_t count = open_attribute(h5, object, key, &handle, &type);
    if (count == 0 || count > STOW_MOST_MARKERS) return out;
    stow_h5_element element = stow_h5_classify(h5, type);
    out.dtype = element.dtype;
    if (stow_dtype_is_real(element.dtype) &&
        stow_h5_ok(h5, H5Aread(handle, element.memory_type, out.packed)))
        out.count = (int)count;
    return out;
}
