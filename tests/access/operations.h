/* Random operations of global access. Every rank draws each one and applies it to its model, and
 * one rank also performs it on the array. */
#ifndef TESTS_ACCESS_OPERATIONS_H
#define TESTS_ACCESS_OPERATIONS_H

#include "access/elements.h"
#include "support/arrays.h"

typedef enum action { READING, WRITING, UPDATING, SWAPPING } action;
typedef enum reach { BY_BOX, BY_LIST, BY_ELEMENT } reach;

typedef struct operation {
    action verb;
    reach reach;
    stow_op op;
    double scale[2];
    bool is_whole, is_blocking;
    bool checks_old;  /* of a fetch-add, which is known only if nothing else is under way */
    int64_t *indices; /* unless it is of a box, which is then that of `values` */
    buffer values, values_after;
    uint64_t expected, old; /* elements */
    stow_access_options options;
    stow_request *request;
} operation;

typedef struct subject {
    stow_array *array;
    stow_view model;    /* packed */
    long double *spent; /* of each cell's exact range, by the sums that may be under way */
} subject;

/* Whether there is an operation of that kind for the array. */
bool can_do(const subject *s, action verb, stow_op op);

operation random_operation(const subject *s, action verb, stow_op op);
void apply_to_model(subject *s, operation *o);

void start_operation(stow_array *array, operation *o);

/* Waits for it, and checks the caller's memory in and around the view. */
void finish_operation(operation *o);

void free_operation(operation *o);

#endif
