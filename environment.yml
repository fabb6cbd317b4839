# Everything that builds Windward, without root. For GPUs, also put nvcc on the PATH.
name: windward
channels:
  - conda-forge
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake
  - ninja
  - openmpi
  - hdf5=*=mpi_openmpi*
  - zlib
  - libnetcdf=*=mpi_openmpi*
  - cli11
  - fmt
  - gtest
  - libhwloc
  - libpng
  - muparser
  - nlohmann_json
  - tomlplusplus
  - udunits2
  - zlib
