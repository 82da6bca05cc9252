/* A driver that has none of the functions. */
int old_driver_version = 1;
