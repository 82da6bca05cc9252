/* Periodic face ghosts on one device: alone, and within heat steps that nobody waits between. */
#include "field.h"
#include "pattern.h"
#include "stepping.h"

#include <stdlib.h>

#define WRAP_VARIANTS                                                                              \
    { "two faces a thread", "six faces a thread" }
enum { TWO_FACES, SIX_FACES };

typedef struct stepper {
    const work *work;
    const device_driver *driver;
    field fields[2]; /* steps take turns; an update alone has only the first */
    void *wrap[2], *diffuse;
    int64_t steps;
} stepper;

static stepper *create_stepper(const work *w) {
    const device_driver *driver = w->rig->driver;
    stepper *s = allocate(sizeof *s);
    *s = (stepper){.work = w,
                   .driver = driver,
                   .fields = {field_create(w, true)},
                   .wrap = {driver->kernel("wrap_two_faces"), driver->kernel("wrap_six_faces")}};
    return s;
}

/* Where its pages happen to lie changes an update's time by a tenth, so all contenders take the
 * same array. Each round loads and checks it anew. */
static stepper *shared;
static int sharers;

static void *setup_update(const work *w) {
    if (sharers++ == 0) shared = create_stepper(w);
    return shared;
}

static void prepare_update(void *state) { field_load(((stepper *)state)->fields, pattern_fill); }

static void update_by_stowage(void *state, int variant) {
    (void)variant;
    STOW_CHECK(stow_ghosts_update(((stepper *)state)->fields->array));
}

static void launch_wrap(const stepper *s, const field *u, int variant) {
    const int64_t lines = (variant == TWO_FACES ? 3 : 1) * s->work->shape[0];
    s->driver->launch(s->wrap[variant], rig_groups(s->work, lines), &u->cube, u->buffer, NULL);
}

static void finish(void *state) { ((stepper *)state)->driver->finish(); }

static void update_by_kernel(void *state, int variant) {
    launch_wrap(state, ((stepper *)state)->fields, variant);
    finish(state);
}

static bool check_update(void *state) {
    const stepper *s = state;
    return pattern_ghosts_match(s->work, field_fetch(s->fields));
}

static void *setup_steps(const work *w) {
    stepper *s = create_stepper(w);
    s->fields[1] = field_create(w, true);
    s->fields[0].cube.alpha = s->fields[1].cube.alpha = DIFFUSIVITY;
    s->diffuse = s->driver->kernel("diffuse");
    return s;
}

static void prepare_steps(void *state) {
    stepper *s = state;
    s->steps = 0;
    field_load(&s->fields[0], wave_fill);
    field_load(&s->fields[1], NULL);
}

static const field *present(const stepper *s) { return &s->fields[s->steps % 2]; }

static void launch_stencil(stepper *s) {
    const field *u = present(s);
    s->steps++;
    s->driver->launch(s->diffuse, rig_groups(s->work, s->work->shape[0] * s->work->shape[1]),
                      &u->cube, present(s)->buffer, u->buffer);
}

static void step_by_stowage(void *state, int variant) {
    (void)variant;
    STOW_CHECK(stow_ghosts_update_enqueue(present(state)->array));
    launch_stencil(state);
}

static void step_by_kernel(void *state, int variant) {
    launch_wrap(state, present(state), variant);
    launch_stencil(state);
}

static bool check_steps(void *state) {
    const stepper *s = state;
    return wave_matches(s->work, field_fetch(present(s)), s->steps);
}

static void teardown(void *state) {
    stepper *s = state;
    for (int i = 0; i < 2; i++) stow_array_destroy(s->fields[i].array);
    free(s);
}

static void teardown_update(void *state) {
    if (--sharers == 0) teardown(state);
}

#define UPDATES                                                                                    \
    .setup = setup_update, .prepare = prepare_update, .check = check_update,                       \
    .teardown = teardown_update
#define STEPS                                                                                      \
    .setup = setup_steps, .prepare = prepare_steps, .finish = finish, .check = check_steps,        \
    .teardown = teardown

const contender stowage_device_ghosts = {&stowage_library, UPDATES, .run = update_by_stowage};
const contender kernel_ghosts = {&device_library, WRAP_VARIANTS, UPDATES, .run = update_by_kernel};
const contender stowage_device_step = {&stowage_library, STEPS, .run = step_by_stowage};
const contender kernel_step = {&device_library, WRAP_VARIANTS, STEPS, .run = step_by_kernel};
