/* Distributed arrays on devices, and comparing them with a serial model. The cells are reached
 * through each tile's device array, and so not by the code that is being tested. */
#ifndef TESTS_ON_DEVICES_TILES_H
#define TESTS_ON_DEVICES_TILES_H

#include "cuda_stand_in/stand_in.h"
#include "on_devices/callers.h"

#include <stowage/on_devices.h>

int count_devices(void); /* that this process sees */

/* Collective. Unless the crew has its devices: dealt evenly, or as lists that give most ranks
 * several. The case's seed decides. */
void choose_devices(const crew *c);

/* Like random_spec(), on devices or on the host. */
stow_spec random_spec_in(const crew *c, const stow_view *type, bool on_devices,
                         splay_tables *tables);

/* On devices it may also be in the test's own buffers, or on its own streams. */
stow_array *random_array_in(const crew *c, const stow_view *type, bool on_devices);

/* Before the array has contents. Another array like it, or NULL if it is wrapped. */
stow_array *swappable_with(stow_array *array);

/* These two are collective, and serve arrays on the host too. The first also paints the margins,
 * and leaves its uploads on the devices' own queues, like a kernel that nobody has waited for: the
 * model must stay as it is until the array is checked or destroyed. */
void load_cells(const crew *c, stow_array *array, const stow_view *model);
void assert_holds(stow_array *array, const stow_view *model);

/* With its ghosts. The caller frees the data. */
stow_view download_tile(const stow_array *array, int position);

/* Local. As assert_ghosts_match(), for every tile. */
void assert_updated(const stow_array *array, const stow_view *model);

/* Collective. */
void assert_same_message_everywhere(const crew *c);

/* With the CUDA stand-in. */
stand_in_counts take_driver_counts(void);
void fail_driver_call(int nth);

#endif
