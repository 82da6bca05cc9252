/* The examiner's parent, which calls neither MPI nor the file system, and so always ends. */
#ifndef DOCTOR_SUPERVISE_H
#define DOCTOR_SUPERVISE_H

#include "exam.h"

/* Gives every check a finding if this task speaks, and passes each to `tell`, unless that is NULL,
 * as soon as it is there. Removes the scratch folder. A signal to stop is only noted. */
void supervise(chart *c, void (*tell)(const chart *c, check_id id));

/* Ends an examiner that is still there. The launcher may then kill this task, so it comes last. */
void end_supervision(chart *c);

#endif
