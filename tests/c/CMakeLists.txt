# `cargo xtask c-clients` builds these against the laid-out libraries and runs them.
cmake_minimum_required(VERSION 3.18)
project(clients C CXX)
set(CMAKE_C_STANDARD 11)
add_compile_options(-g -Wall -Wextra -Werror -pedantic)
find_package(Threads REQUIRED)

find_package(rocprof-trace-decoder 0.2 REQUIRED)
find_package(rocprof-sys-user 1 REQUIRED)
add_executable(decoder decoder.c)
target_link_libraries(decoder rocprof-trace-decoder::rocprof-trace-decoder Threads::Threads)
add_executable(user user.c layout.cpp)
target_link_libraries(user rocprof-sys-user::rocprof-sys-user Threads::Threads)

find_package(PkgConfig REQUIRED)
pkg_check_modules(decoder REQUIRED IMPORTED_TARGET rocprof-trace-decoder>=0.2)
add_executable(dump dump.c)
target_link_libraries(dump PkgConfig::decoder)
