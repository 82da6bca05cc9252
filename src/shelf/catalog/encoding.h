/* A catalog's datasets as bytes, for a message or for the record of a local commit. */
#ifndef STOW_SHELF_CATALOG_ENCODING_H
#define STOW_SHELF_CATALOG_ENCODING_H

#include "shelf/catalog/catalog.h"

typedef STOW_LIST(char) stow_bytes;

stow_status stow_bytes_append(stow_bytes *m, const void *data, size_t bytes);

/* These two leave the generation's record aside. Decoding trusts the bytes. */
stow_status stow_catalog_encode(const stow_catalog *catalog, stow_bytes *bytes);
stow_status stow_catalog_decode(const char *at, const char *end, stow_catalog *catalog);

#endif
