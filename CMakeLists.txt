cmake_minimum_required(VERSION 3.20)

# Unless a compiler was chosen, take the one that comes with the libraries.
if(NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(FPIN_CLANG clang++-22 clang++ HINTS ${CMAKE_PREFIX_PATH} PATH_SUFFIXES bin REQUIRED)
  set(CMAKE_CXX_COMPILER ${FPIN_CLANG})
  file(REAL_PATH ${FPIN_CLANG} clang)
  cmake_path(SET prefix NORMALIZE ${clang}/../..)
  list(APPEND CMAKE_PREFIX_PATH ${prefix})
endif()
project(fpin VERSION 0.1.0 LANGUAGES C CXX)
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 22)
  message(FATAL_ERROR "fpin must be compiled by Clang 22; name it with -DCMAKE_CXX_COMPILER")
endif()

option(FPIN_TESTS "Build the tests" OFF)
option(FPIN_STATIC "Link LLVM and Clang into the program" ON)
# Most of a file's compile time goes into headers and templates that its neighbours share.
option(CMAKE_UNITY_BUILD "Compile several sources at a time" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# Assertions stay on: a crash is better than a wrong verdict.
set(CMAKE_CXX_FLAGS_RELEASE "-O1")

find_package(Clang REQUIRED CONFIG)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "fpin needs LLVM and Clang 22, not ${LLVM_PACKAGE_VERSION}")
endif()
find_package(Threads REQUIRED)

add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
  -Wno-deprecated-declarations)
include_directories(${PROJECT_SOURCE_DIR})

add_library(fpinLLVM INTERFACE)
add_library(fpinClang INTERFACE)
target_include_directories(fpinLLVM SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS} ${CLANG_INCLUDE_DIRS})
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(fpinLLVM INTERFACE -fno-rtti)
endif()
if(FPIN_STATIC)
  include(cmake/StaticClang.cmake)
else()
  target_link_libraries(fpinLLVM INTERFACE LLVM Threads::Threads)
  target_link_libraries(fpinClang INTERFACE clang-cpp fpinLLVM)
endif()

include(cmake/Folders.cmake)

set(clang_resources ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR})
target_compile_definitions(fpin_matchers_cuda PRIVATE FPIN_CLANG_RESOURCE_DIR="${clang_resources}")
target_compile_definitions(fpin_tools_report PUBLIC FPIN_VERSION="${PROJECT_VERSION}")

# What fpin adds to users' code, and what it runs in their Python, is kept as
# ordinary files and built into the program.
function(fpin_quote path result)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  set(${result} "R\"fpin(${text})fpin\"" PARENT_SCOPE)
endfunction()

foreach(path rewriters/runtime/helpers.cuh rewriters/runtime/helpers.py
    rewriters/runtime/probe.cuh tools/batch/fpin_ray.py tools/batch/report.html)
  fpin_quote(${PROJECT_SOURCE_DIR}/${path} text)
  cmake_path(GET path FILENAME name)
  file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "@text@\n" @ONLY)
endforeach()
file(GLOB modules CONFIGURE_DEPENDS matchers/triton/*.py verify/python/*.py)
foreach(path ${modules})
  fpin_quote(${path} text)
  cmake_path(GET path FILENAME name)
  string(APPEND python "{\"${name}\", ${text}},\n")
endforeach()
file(CONFIGURE OUTPUT embedded/python.inc CONTENT "@python@" @ONLY)
foreach(library fpin_rewriters fpin_rewriters_cuda fpin_verify_compile fpin_tools_batch)
  target_include_directories(${library} PRIVATE ${PROJECT_BINARY_DIR})
endforeach()

add_executable(fpin tools/Main.cpp)
target_link_libraries(fpin PRIVATE fpin_tools)

# The runner travels to machines that have only a driver.
add_executable(fpin-runner verify/runner/Main.cpp)
target_link_libraries(fpin-runner PRIVATE fpin_verify_runner)
target_link_options(fpin-runner PRIVATE -static-libstdc++ -static-libgcc)

# The driver loads this into the program of --run, where it must clash with nothing.
add_library(fpin-capture MODULE verify/capture/Main.cpp)
target_link_libraries(fpin-capture PRIVATE fpin_verify_capture)
target_link_options(fpin-capture PRIVATE -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL)
set_target_properties(fpin-capture fpin_verify_capture fpin_verify_runner fpin_verify_bundle
  PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
add_dependencies(fpin fpin-capture)

# The program finds the rest relative to itself, so the tree can be moved.
install(TARGETS fpin fpin-runner DESTINATION bin)
install(TARGETS fpin-capture DESTINATION lib/fpin)
file(REAL_PATH ${clang_resources}/include clang_headers)
install(DIRECTORY ${clang_headers}/ DESTINATION share/fpin/clang/include)
install(FILES LICENSE DESTINATION share/fpin)

if(FPIN_TESTS)
  add_subdirectory(test)
endif()
