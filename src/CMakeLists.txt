# One library per folder. A third-party library is PRIVATE to the folder that alone may see it.
function(add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "FOLDERS;USES;PRIVATE")
  add_library(kikudex_${name} STATIC)
  foreach(folder ${name} ${layer_FOLDERS})
    file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
    target_sources(kikudex_${name} PRIVATE ${sources})
  endforeach()
  target_include_directories(kikudex_${name} PUBLIC . "${PROJECT_SOURCE_DIR}/include")
  list(TRANSFORM layer_USES PREPEND kikudex_)
  target_link_libraries(kikudex_${name} PUBLIC fmt::fmt Threads::Threads ${layer_USES}
                                        PRIVATE ${layer_PRIVATE})
endfunction()

add_layer(core PRIVATE PkgConfig::xxhash)
add_layer(kernels FOLDERS kernels/reference kernels/cpu USES core
          PRIVATE PkgConfig::highway onednn Eigen3::Eigen)
# Clang takes gemmi 0.5 only as C++17, so the few files that see it are a target of their own.
file(GLOB sources CONFIGURE_DEPENDS crystal/gemmi/*.cpp)
add_library(kikudex_gemmi OBJECT ${sources})
set_target_properties(kikudex_gemmi PROPERTIES CXX_STANDARD 17)
target_compile_definitions(kikudex_gemmi PRIVATE USE_STD_SNPRINTF)
target_include_directories(kikudex_gemmi PRIVATE .)
target_include_directories(kikudex_gemmi SYSTEM PRIVATE "${GEMMI_INCLUDE_DIR}")
add_layer(crystal USES core PRIVATE kikudex_gemmi)
add_layer(scan USES crystal)
add_layer(stats USES kernels crystal)
add_layer(simulation USES kernels scan)
add_layer(stages USES kernels)
add_layer(indexing USES stats simulation stages PRIVATE Eigen3::Eigen)
add_layer(io FOLDERS io/crystals io/images io/maps io/scans USES simulation
          PRIVATE HDF5::HDF5 PkgConfig::lzf tomlplusplus::tomlplusplus nlohmann_json::nlohmann_json
                  JPEG::JPEG PNG::PNG TIFF::TIFF ZLIB::ZLIB)
add_layer(workflow USES indexing io)
set_source_files_properties(workflow/version.cpp PROPERTIES
                            COMPILE_DEFINITIONS "KIKUDEX_VERSION=\"${PROJECT_VERSION}\"")

if(KIKUDEX_OPENCL)
  file(GLOB sources CONFIGURE_DEPENDS kernels/opencl/*.cpp)
  file(GLOB programs CONFIGURE_DEPENDS kernels/opencl/*.cl)
  foreach(program ${programs})
    cmake_path(GET program STEM name)
    add_custom_command(
      OUTPUT ${name}_source.cpp
      COMMAND "${CMAKE_COMMAND}" "-DINPUT=${program}" -DOUTPUT=${name}_source.cpp
              -DNAMESPACE=kikudex::opencl -DNAME=${name}_source
              -P "${PROJECT_SOURCE_DIR}/cmake/embed_text.cmake"
      DEPENDS "${program}" "${PROJECT_SOURCE_DIR}/cmake/embed_text.cmake"
      VERBATIM)
    list(APPEND sources ${name}_source.cpp)
  endforeach()
  target_sources(kikudex_kernels PRIVATE ${sources})
  target_link_libraries(kikudex_kernels PRIVATE OpenCL::OpenCL)
else()
  target_sources(kikudex_kernels PRIVATE kernels/no_opencl/no_opencl.cpp)
endif()

file(GLOB sources CONFIGURE_DEPENDS app/*.cpp)
add_executable(kikudex ${sources})
target_link_libraries(kikudex PRIVATE kikudex_workflow CLI11::CLI11)
