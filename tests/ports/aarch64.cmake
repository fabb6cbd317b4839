# Cross-compiles against Debian's arm64 packages, unpacked in CMAKE_SYSROOT. See scripts/ports.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)

# Their compiler wrappers are Arm programs, and cannot be asked.
set(libraries ${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu)
set(MPI_SKIP_COMPILER_WRAPPER ON)
set(ENV{PKG_CONFIG_LIBDIR} ${libraries}/pkgconfig)
set(MPI_CXX_HEADER_DIR ${libraries}/openmpi/include)
set(MPI_CXX_LIB_NAMES mpi)
set(MPI_mpi_LIBRARY ${libraries}/openmpi/lib/libmpi.so)
set(HDF5_ROOT ${libraries}/hdf5/openmpi)
