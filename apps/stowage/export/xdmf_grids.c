/* XDMF lists axes as HDF5 does, so a viewer's x is the contiguous one. A plane is written as a 3-D
 * grid of one layer, because VTK's readers put a 2-D one on the y and z axes. */
#include "export/xdmf_grids.h"

#include "base/element.h"
#include "output/say.h"

#include <string.h>

enum { SPACE = 3, NO_COMPONENTS = -1 };

typedef struct grid {
    int64_t cells[SPACE]; /* z, y, x */
    double origin[SPACE], spacing[SPACE];
} grid;

struct field {
    const char *name;
    stow_dtype dtype;
    int ndim;
    int64_t shape[SPACE + 1]; /* of the dataset */
    int component_axis;       /* of the dataset */
    grid grid;
    int64_t leader; /* the first field on the same grid */
};

bool xdmf_can_refer_to(const char *text) { return fits_xml(text) && !strpbrk(text, ":|"); }

const char *xdmf_obstacle(const item *it) {
    const stow_spec *spec = &it->info.spec;
    int axes = spec->ndim - it->geometry.has_components;
    if (axes < 2 || axes > SPACE) return "it is not 2-D or 3-D";
    if (it->count == 0) return "it is empty";
    if (is_complex(spec->dtype)) return "XDMF has no complex numbers";
    if (spec->dtype == STOW_OPAQUE) return "XDMF has no opaque records";
    return xdmf_can_refer_to(it->name) ? NULL : "XDMF cannot refer to that name";
}

static field field_of(const item *it) {
    const stow_spec *spec = &it->info.spec;
    const stow_geometry *geometry = &it->geometry;
    field f = {it->name, spec->dtype, spec->ndim, .component_axis = NO_COMPONENTS,
               .grid = {.cells = {1}, .spacing = {1}}};
    for (int position = spec->ndim - 1, way = SPACE - 1; position >= 0; position--) {
        int a = stored_axis(spec, position);
        f.shape[position] = spec->shape[a];
        if (geometry->has_components && a == geometry->component_axis) {
            f.component_axis = position;
            continue;
        }
        f.grid.cells[way] = spec->shape[a];
        f.grid.origin[way] = geometry->origin[a];
        f.grid.spacing[way--] = geometry->spacing[a];
    }
    return f;
}

static int64_t components(const field *f) {
    return f->component_axis == NO_COMPONENTS ? 1 : f->shape[f->component_axis];
}

static bool is_split(const field *f) {
    return components(f) > SPACE || (components(f) > 1 && f->component_axis != f->ndim - 1);
}

bool xdmf_splits_components(const item *it) {
    field f = field_of(it);
    return is_split(&f);
}

static bool is_same_grid(const grid *a, const grid *b) {
    for (int way = 0; way < SPACE; way++)
        if (a->cells[way] != b->cells[way] || a->origin[way] != b->origin[way] ||
            a->spacing[way] != b->spacing[way])
            return false;
    return true;
}

bool xdmf_start_alike(const fields *a, const fields *b) {
    return is_same_grid(&a->items[0].grid, &b->items[0].grid);
}

fields xdmf_fields(const stow_shelf *shelf) {
    fields all = {.items = zeroed(stow_shelf_count(shelf), sizeof(field))};
    item it;
    for (int64_t i = 0; i < stow_shelf_count(shelf); i++) {
        if (!find_item(shelf, stow_shelf_name(shelf, i), &it) || xdmf_obstacle(&it)) continue;
        field *f = &all.items[all.count];
        *f = field_of(&it);
        while (f->leader < all.count && !is_same_grid(&all.items[f->leader].grid, &f->grid))
            f->leader++;
        all.grids += f->leader == all.count++;
    }
    return all;
}

static phrase integers_text(int count, const int64_t *numbers) {
    phrase out = {""};
    for (int i = 0; i < count; i++) extend(&out, "%s%" PRId64, i ? " " : "", numbers[i]);
    return out;
}

static void write_reals(FILE *to, const double *reals) {
    fputs("  <DataItem Dimensions=\"3\" NumberType=\"Float\" Precision=\"8\" Format=\"XML\">", to);
    for (int way = 0; way < SPACE; way++)
        fprintf(to, "%s%s", way ? " " : "", number_text(reals[way], STOW_F64).text);
    fputs("</DataItem>\n", to);
}

static void write_reference(FILE *to, const field *f, const char *dimensions, const char *file) {
    int64_t size = stow_dtype_size(f->dtype);
    bool is_signed = f->dtype >= STOW_I8 && f->dtype <= STOW_I64;
    const char *type = size == 1 ? (is_signed ? "Char" : "UChar") : is_signed ? "Int" : "UInt";
    if (!is_integral(f->dtype)) {
        type = "Float";
        size = size == 8 ? 8 : 4; /* HDF5 widens the 16-bit ones as it reads */
    }
    fprintf(to, "  <DataItem Dimensions=\"%s\" NumberType=\"%s\" Precision=\"%d\" Format=\"HDF\">",
            dimensions, type, (int)size);
    put_for_xml(to, file);
    fputs(":/", to);
    put_for_xml(to, f->name);
    /* Readers trim spaces from the end, and one of them all that is not ASCII. */
    unsigned char last = (unsigned char)f->name[strlen(f->name) - 1];
    fprintf(to, "%s</DataItem>\n", last == ' ' || last > 127 ? "/." : "");
}

static void begin_attribute(FILE *to, const field *f, const char *suffix, const char *type) {
    fputs(" <Attribute Name=\"", to);
    put_for_xml(to, f->name);
    fprintf(to, "%s\" AttributeType=\"%s\" Center=\"Node\">\n", suffix, type);
}

static void write_component(FILE *to, const field *f, int64_t component, const char *file) {
    int64_t start[SPACE + 1] = {0}, stride[SPACE + 1] = {1, 1, 1, 1}, count[SPACE + 1];
    memcpy(count, f->shape, sizeof count);
    start[f->component_axis] = component;
    count[f->component_axis] = 1;
    phrase suffix = {""};
    extend(&suffix, "[%" PRId64 "]", component);
    begin_attribute(to, f, suffix.text, "Scalar");
    fprintf(to,
            "  <DataItem ItemType=\"HyperSlab\" Dimensions=\"%s\">\n"
            "  <DataItem Dimensions=\"3 %d\" NumberType=\"Int\" Precision=\"8\" Format=\"XML\">"
            "%s %s %s</DataItem>\n",
            integers_text(SPACE, f->grid.cells).text, f->ndim, integers_text(f->ndim, start).text,
            integers_text(f->ndim, stride).text, integers_text(f->ndim, count).text);
    write_reference(to, f, integers_text(f->ndim, f->shape).text, file);
    fputs("  </DataItem>\n </Attribute>\n", to);
}

static void write_field(FILE *to, const field *f, const char *file) {
    if (is_split(f)) {
        for (int64_t c = 0; c < components(f); c++) write_component(to, f, c, file);
        return;
    }
    phrase dimensions = integers_text(SPACE, f->grid.cells);
    if (components(f) > 1) extend(&dimensions, " %" PRId64, components(f));
    begin_attribute(to, f, "", components(f) > 1 ? "Vector" : "Scalar");
    write_reference(to, f, dimensions.text, file);
    fputs(" </Attribute>\n", to);
}

void xdmf_write_grids(FILE *to, const fields *all, const char *file, const char *time) {
    for (int64_t first = 0; first < all->count; first++) {
        const field *leader = &all->items[first];
        if (leader->leader != first) continue;
        fputs("<Grid Name=\"", to);
        put_for_xml(to, leader->name);
        fputs("\" GridType=\"Uniform\">\n", to);
        if (time) fprintf(to, " <Time Value=\"%s\"/>\n", time);
        fprintf(to, " <Topology TopologyType=\"3DCoRectMesh\" Dimensions=\"%s\"/>\n",
                integers_text(SPACE, leader->grid.cells).text);
        fputs(" <Geometry GeometryType=\"ORIGIN_DXDYDZ\">\n", to);
        write_reals(to, leader->grid.origin);
        write_reals(to, leader->grid.spacing);
        fputs(" </Geometry>\n", to);
        for (int64_t i = first; i < all->count; i++)
            if (all->items[i].leader == first) write_field(to, &all->items[i], file);
        fputs("</Grid>\n", to);
    }
}
