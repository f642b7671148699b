# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_KIKUDEX_IS_INSTALLED && cmake --build build
cmake_minimum_required(VERSION 3.25)
project(index_bytes LANGUAGES CXX)

find_package(kikudex 0.2 REQUIRED)

add_executable(index_bytes index_bytes.cpp)
target_link_libraries(index_bytes PRIVATE kikudex::kikudex)
