# All that building kikudex needs, for a machine on which you are not root: see docs/install.md.
name: kikudex
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc_linux-64=14
  - gxx_linux-64=14
  - cmake>=3.25
  - ninja
  - pkg-config
  - cli11
  - clhpp
  - eigen
  - fmt
  - gemmi
  - gmock
  - gtest
  - hdf5=*=nompi*
  - libhwy
  - libjpeg-turbo
  - liblzf
  - libpng
  - libtiff
  - nlohmann_json
  - ocl-icd
  - ocl-icd-system # Finds the machine's own GPU drivers.
  - onednn=*=omp*
  - pip
  - pocl-cpu
  - tomlplusplus
  - xxhash
  - zlib
