/* The library's version, and the markers that every public declaration uses. */
#ifndef STOWAGE_VERSION_H
#define STOWAGE_VERSION_H

#define STOW_VERSION_MAJOR 1
#define STOW_VERSION_MINOR 1
#define STOW_VERSION_PATCH 0

#ifdef __cplusplus
#define STOW_LINKAGE extern "C"
#else
#define STOW_LINKAGE extern
#endif

#ifdef __GNUC__
#define STOW_API STOW_LINKAGE __attribute__((visibility("default")))
#define STOW_CHECKED STOW_API __attribute__((warn_unused_result))
#define STOW_NORETURN __attribute__((noreturn))
#else
#define STOW_API STOW_LINKAGE
#define STOW_CHECKED STOW_API
#define STOW_NORETURN
#endif

/* The version of the library that is running, as "MAJOR.MINOR.PATCH". Thread-safe. */
STOW_API const char *stow_version(void);

#endif
