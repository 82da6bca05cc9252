/* Lists of CPUs and of devices, and the runtimes' masks. The input is the options' texts and then
 * the masks, separated by NULs. */
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <stowage/affinity.h>
#include <string.h>

enum { OPTIONS = 4, DEVICES = 6 };

static const char *const masks[] = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                    "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
                                    "ZE_AFFINITY_MASK"};

static void open_object(FILE *xml, const char *type, int index, unsigned cpus, unsigned nodes) {
    fprintf(xml,
            "<object type=\"%s\" os_index=\"%d\" cpuset=\"%#x\" complete_cpuset=\"%#x\" "
            "nodeset=\"%#x\" complete_nodeset=\"%#x\">",
            type, index, cpus, cpus, nodes, nodes);
}

/* Two packages, with CPUs 0-3 and 8-11, and two devices of each maker. */
static const char *describe_machine(void) {
    static const char *const makers[] = {"10de", "1002", "8086"};
    char *text = NULL;
    size_t size = 0;
    FILE *xml = open_memstream(&text, &size);
    REQUIRE(xml);
    fputs("<?xml version=\"1.0\"?>\n<topology version=\"2.0\">\n", xml);
    open_object(xml, "Machine", 0, 0xf0f, 3);
    for (int p = 0; p < 2; p++) {
        open_object(xml, "Package", p, 0xfU << 8 * p, 1U << p);
        open_object(xml, "NUMANode", p, 0xfU << 8 * p, 1U << p);
        for (int cpu = 8 * p; cpu < 8 * p + 4; cpu++) {
            fputs("</object>", xml);
            open_object(xml, "PU", cpu, 1U << cpu, 1U << p);
        }
        fputs("</object>", xml);
        for (int d = p * DEVICES / 2; d < (p + 1) * DEVICES / 2; d++)
            fprintf(xml,
                    "<object type=\"PCIDev\" pci_busid=\"0000:%02x:00.0\" pci_type=\"0302 "
                    "[%s:0001] [0000:0000] 00\">"
                    "<object type=\"OSDev\" name=\"card%d\" osdev_type=\"1\">"
                    "<info name=\"NVIDIAUUID\" value=\"GPU-a%d\"/></object></object>",
                    d, makers[d / 2], d, d);
        fputs("</object>", xml);
    }
    fputs("</object></topology>\n", xml);
    fclose(xml);
    const char *path = fuzz_file("machine.xml", text, size);
    free(text);
    return path;
}

static void check_plan(const stow_affinity *plan) {
    unsigned dealt = 0;
    const stow_rank_info *rank = NULL;
    for (int r = 0; (rank = stow_affinity_rank(plan, r)); r++) {
        unsigned own = 0;
        REQUIRE(*rank->cpus && rank->device_count <= DEVICES);
        for (int i = 0; i < rank->device_count; i++) {
            int device = rank->devices[i];
            REQUIRE(device >= 0 && device < DEVICES && !(own >> device & 1));
            own |= 1U << device;
        }
        dealt |= own;
    }
    for (int d = 0; d < DEVICES; d++)
        REQUIRE(stow_affinity_accelerator(plan, d)->is_usable == (dealt >> d & 1));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *machine;
    if (!machine) machine = describe_machine();
    char *text = fuzz_text(data, size);
    const char *words[OPTIONS + sizeof masks / sizeof *masks] = {NULL};
    for (size_t i = 0, at = 0; i < sizeof words / sizeof *words && at <= size;
         i++, at += strlen(text + at) + 1)
        words[i] = i < OPTIONS && !text[at] ? NULL : text + at;
    for (size_t i = 0; i < sizeof masks / sizeof *masks; i++)
        REQUIRE((words[OPTIONS + i] ? setenv(masks[i], words[OPTIONS + i], 1)
                                    : unsetenv(masks[i])) == 0);
    const stow_affinity_options options = {.xml = machine,
                                           .cpus = words[0],
                                           .bindings = words[1],
                                           .visible = words[2],
                                           .devices = words[3]};
    stow_affinity *plan = NULL;
    stow_status status = stow_affinity_plan(&options, &plan);
    REQUIRE(status == STOW_OK || status == STOW_ERR_ARGUMENT || status == STOW_ERR_NOT_FOUND);
    if (status == STOW_OK) check_plan(plan);
    stow_affinity_destroy(plan);
    free(text);
    return 0;
}
