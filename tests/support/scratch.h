/* A fresh directory, below the working one so that all hosts see it. Collective over all ranks. */
#ifndef TESTS_SUPPORT_SCRATCH_H
#define TESTS_SUPPORT_SCRATCH_H

/* The path lasts until the next call. */
const char *make_scratch(void);
void remove_scratch(const char *path);

#endif
