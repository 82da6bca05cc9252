/* The pieces of a box that go through MPI. All are prepared before any is sent, so that running out
 * of memory writes nothing. */
#ifndef STOW_ARRAY_ACCESS_BUFFERS_H
#define STOW_ARRAY_ACCESS_BUFFERS_H

#include "array/access/access.h"

/* `values` starts at its cells' index, all of which `owner` has. The first makes the request. */
stow_status stow_buffer_prepare(const stow_operation *operation, int owner, const stow_view *values,
                                stow_request **request);

stow_status stow_buffers_send(const stow_operation *operation, stow_request *request);

#endif
