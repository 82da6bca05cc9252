/* The pieces of a box that go through MPI. All are prepared before any is sent, so that running out
 * of memory writes nothing. */
#ifndef STOW_ARRAY_ACCESS_SHIPMENTS_H
#define STOW_ARRAY_ACCESS_SHIPMENTS_H

#include "array/access/access.h"

/* `values` starts at its cells' index, all of which `owner` has. The first makes the request. */
stow_status stow_shipment_prepare(const stow_errand *errand, int owner, const stow_view *values,
                                  stow_request **request);

stow_status stow_shipments_send(const stow_errand *errand, stow_request *request);

#endif
