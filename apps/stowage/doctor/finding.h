/* What one check of `stowage doctor` has found. */
#ifndef DOCTOR_FINDING_H
#define DOCTOR_FINDING_H

#include "base/allocate.h"
#include "base/text.h"

/* From best to worst. After a warning Stowage works, though slowly or with less protection. */
typedef enum verdict { SKIPPED, OK, WARNING, FAILED } verdict;

/* It holds no pointer, since it goes from one process to another. */
typedef struct finding {
    verdict verdict;
    phrase found, cure;
} finding;

LIKE_PRINTF finding skipped(const char *format, ...);
LIKE_PRINTF finding fine(const char *format, ...);
__attribute__((format(printf, 2, 3))) finding warning(const char *cure, const char *format, ...);
__attribute__((format(printf, 2, 3))) finding failure(const char *cure, const char *format, ...);

#endif
