/* Stands in for libFuzzer: runs the target on each file named, and prints how many it ran. */
#include "fuzz.h"

#include <stdio.h>

int main(int argc, char **argv) {
    static uint8_t data[1 << 20];
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        REQUIRE(file);
        size_t size = fread(data, 1, sizeof data, file);
        fclose(file);
        LLVMFuzzerTestOneInput(data, size);
    }
    printf("\nreplayed %d\n", argc - 1);
    return 0;
}
