/* `gpu_probe real|simulated`: lists the devices of the back end that STOW_BACKEND names, if they
 * are of that kind. Otherwise it says why not, and exits as skipped, or with 1 for a broken driver.
 */
#include "device/native.h"
#include "support/check.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    const bool wants_real = argc < 2 || strcmp(argv[1], "real") == 0;
    stow_device_list found;
    const stow_status status = stow_devices_find(STOW_ANY_BACKEND, &found);
    if (status != STOW_OK) {
        puts(stow_error_message());
        return status == STOW_ERR_NOT_FOUND ? EXIT_SKIPPED : 1;
    }
    start_native(&found);
    if (native->is_gpu(found.devices[0]) != wants_real) {
        printf("%s is %s\n", stow_device_info_of(found.devices[0])->name,
               wants_real ? "no GPU" : "a real GPU");
        return EXIT_SKIPPED;
    }
    for (int i = 0; i < found.count; i++)
        printf("%s%s", stow_device_info_of(found.devices[i])->name,
               i + 1 < found.count ? ", " : "\n");
    return 0;
}
