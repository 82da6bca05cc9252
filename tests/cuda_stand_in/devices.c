/* The node's devices, and which of them the process sees. */
#include "driver.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

gpu gpus[MOST_DEVICES];
int gpu_count;
size_t largest_pitch;
bool has_peer_access, has_ipc;
uint64_t this_process;

static size_t setting(const char *name, size_t otherwise) {
    const char *text = getenv(name);
    return text && *text ? strtoull(text, NULL, 10) : otherwise;
}

/* Leaves `item` alone if the list is too short. */
static bool item_of(const char *list, int position, char *item, size_t size) {
    for (; list && position > 0; position--)
        if ((list = strchr(list, ','))) list++;
    if (list) snprintf(item, size, "%.*s", (int)strcspn(list, ","), list);
    return list;
}

static gpu installed(int index) {
    gpu g = {.memory = setting("STAND_IN_MEMORY", (size_t)1 << 30)};
    snprintf(g.pci, sizeof g.pci, "00F0:%02X:00.0", 10 + index);
    snprintf(g.uuid, sizeof g.uuid, "57a2d1%02x-0000-0000-0000-%012x", index & 0xff, index + 1);
    item_of(getenv("STAND_IN_PCI"), index, g.pci, sizeof g.pci);
    item_of(getenv("STAND_IN_UUIDS"), index, g.uuid, sizeof g.uuid);
    return g;
}

/* An index, or "GPU-" and enough of a UUID to tell it from the others. -1 if it names none. */
static int index_named(const char *word, int count) {
    char *end = NULL;
    long index = strtol(word, &end, 10);
    if (end != word) return index >= 0 && index < count ? (int)index : -1;
    int found = -1, matches = 0;
    for (int i = 0; i < count && strncmp(word, "GPU-", 4) == 0; i++) {
        gpu g = installed(i);
        if (strstr(g.uuid, word + 4) == g.uuid) found = i, matches++;
    }
    return matches == 1 ? found : -1;
}

/* The list ends at the first word that names no device. */
int cuInit(unsigned flags) {
    BEGIN_CALL(NEEDS_NOTHING);
    if (flags != 0) return refuse(INVALID_VALUE, "the flags must be 0");
    if (gpu_count > 0) return SUCCESS;
    int count = (int)setting("STAND_IN_DEVICES", 3), seen = 0;
    if (count > MOST_DEVICES) die("there may be %d devices at most", MOST_DEVICES);
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    bool is_taken[MOST_DEVICES] = {false};
    for (char word[64]; visible ? item_of(visible, seen, word, sizeof word) : seen < count;
         seen++) {
        int index = visible ? index_named(word, count) : seen;
        if (index < 0) break;
        if (is_taken[index]) return INVALID_DEVICE;
        is_taken[index] = true;
        gpus[seen] = installed(index);
        gpus[seen].ordinal = seen;
    }
    largest_pitch = setting("STAND_IN_PITCH", INT_MAX);
    has_peer_access = setting("STAND_IN_PEERS", 1);
    has_ipc = setting("STAND_IN_IPC", 1);
    if (getentropy(&this_process, sizeof this_process) != 0) die("there are no random numbers");
    gpu_count = seen;
    return seen > 0 ? SUCCESS : NO_DEVICE;
}

#define BEGIN_QUERY(device)                                                                        \
    BEGIN_CALL(NEEDS_INIT);                                                                        \
    if ((device) < 0 || (device) >= gpu_count)                                                     \
    return refuse(INVALID_DEVICE, "there is no device %d", device)

int cuDeviceGetCount(int *count) {
    BEGIN_CALL(NEEDS_INIT);
    *count = gpu_count;
    return SUCCESS;
}

int cuDeviceGet(int *device, int ordinal) {
    BEGIN_QUERY(ordinal);
    *device = ordinal;
    return SUCCESS;
}

int cuDeviceGetName(char *name, int size, int device) {
    BEGIN_QUERY(device);
    snprintf(name, (size_t)size, "Stand-in");
    return SUCCESS;
}

int cuDeviceGetPCIBusId(char *id, int size, int device) {
    BEGIN_QUERY(device);
    if (size < 13) return refuse(INVALID_VALUE, "a PCI id needs 13 bytes");
    snprintf(id, (size_t)size, "%s", gpus[device].pci);
    return SUCCESS;
}

int cuDeviceGetUuid_v2(void *uuid, int device) {
    BEGIN_QUERY(device);
    unsigned char *bytes = memset(uuid, 0, 16);
    const char *text = gpus[device].uuid;
    for (int i = 0; i < 16 && strlen(text) >= 2; i++, text += 2) {
        text += *text == '-';
        bytes[i] = (unsigned char)strtol((char[]){text[0], text[1], '\0'}, NULL, 16);
    }
    return SUCCESS;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device) {
    BEGIN_QUERY(device);
    *bytes = gpus[device].memory;
    return SUCCESS;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    BEGIN_QUERY(device);
    switch (attribute) {
    case STOW_CU_ATTRIBUTE_MAX_PITCH: *value = (int)largest_pitch; return SUCCESS;
    case STOW_CU_ATTRIBUTE_MULTIPROCESSORS: *value = 1; return SUCCESS;
    default: die("attribute %d is not imitated", attribute);
    }
}

int cuDeviceCanAccessPeer(int *can, int device, int peer) {
    BEGIN_QUERY(device);
    if (peer < 0 || peer >= gpu_count) return refuse(INVALID_DEVICE, "there is no device %d", peer);
    *can = has_peer_access && peer != device;
    return SUCCESS;
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
    BEGIN_QUERY(device);
    gpus[device].is_retained = true;
    *context = &gpus[device];
    return SUCCESS;
}
