// A library with the loader's name and symbol versions, no code, and libclrecord.so as its dependency. Whoever links or
// opens "libOpenCL.so.1" while it is in place gets the layer's definitions. It is a separate file, kept in a private
// folder, because ldconfig would make a library of that name the system's loader.
