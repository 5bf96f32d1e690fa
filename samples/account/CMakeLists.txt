cmake_minimum_required(VERSION 3.21)
project(account C)

find_package(Threads REQUIRED)
find_package(racetype REQUIRED)

add_executable(fixed main.c fixed.c)
target_link_libraries(fixed Threads::Threads)
racetype_check(fixed)

add_executable(faulty EXCLUDE_FROM_ALL main.c faulty.c)
target_link_libraries(faulty Threads::Threads)
racetype_check(faulty)
