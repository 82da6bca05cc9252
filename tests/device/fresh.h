/* Drivers are loaded once, so what depends on how they start is tested in child processes. */
#ifndef TESTS_DEVICE_FRESH_H
#define TESTS_DEVICE_FRESH_H

#include "device/rig.h"

/* Runs `body` with these settings of the environment, "NAME=value" up to a NULL, and fails if it
 * does. The caller must not have used a device. Returns the status if the child exits with 77. */
int run_fresh(void (*body)(void), const char *const *settings);
#define IN_FRESH_PROCESS(body, ...) run_fresh(body, (const char *const[]){__VA_ARGS__, NULL})

#endif
