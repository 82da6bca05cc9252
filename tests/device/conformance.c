/* The conformance suite: `device_conformance simulated|real [TOPIC...]`, on the back end that
 * STOW_BACKEND names. Simulated devices must be there, three of them; real ones need not. */
#include "device/native.h"
#include "device/rig.h"

#include <stdio.h>
#include <string.h>

enum { MOST_DEVICES_USED = 4 };

static const struct {
    const char *name;
    int (*run)(void);
} topics[] = {{"arrays", test_arrays},   {"transfers", test_transfers}, {"queues", test_queues},
              {"multi", test_multi},     {"splays", test_splays},       {"refusals", test_refusals},
              {"threads", test_threads}, {"calls", test_calls}};

/* NULL if the devices are the ones wanted. */
static const char *find_devices(bool wants_real) {
    if (stow_devices_find(STOW_ANY_BACKEND, &devices) != STOW_OK) return stow_error_message();
    if (devices.count > MOST_DEVICES_USED) devices.count = MOST_DEVICES_USED;
    start_native(&devices);
    if (native->is_gpu(devices.devices[0]) != wants_real)
        return wants_real ? "the devices are not GPUs" : "the devices are real";
    return wants_real || devices.count == 3 ? NULL : "there are not three devices";
}

static bool is_among(const char *word, int count, char **words) {
    for (int i = 0; i < count; i++)
        if (strcmp(word, words[i]) == 0) return true;
    return false;
}

int main(int argc, char **argv) {
    bool wants_real = argc > 1 && strcmp(argv[1], "real") == 0;
    const char *obstacle = find_devices(wants_real);
    if (obstacle) {
        printf("%s: %s\n", wants_real ? "Skipped" : "This needs PoCL or the stand-in", obstacle);
        return wants_real ? EXIT_SKIPPED : 1;
    }
    for (int i = 0; i < devices.count; i++)
        printf("Device %d: %s\n", i, stow_device_info_of(devices.devices[i])->name);
    int failed = 0, run = 0;
    for (int t = 0; t < COUNT_OF(topics); t++) {
        if (argc > 2 && !is_among(topics[t].name, argc - 2, argv + 2)) continue;
        failed += topics[t].run();
        run++;
    }
    return failed > 0 || run == 0;
}
