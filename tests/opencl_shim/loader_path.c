/* A library that matters only for its soname: see CMakeLists.txt. */
int opencl_loader_path;
