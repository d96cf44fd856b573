find_package(GTest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(fpin-unit-tests ${sources})
target_link_libraries(fpin-unit-tests PRIVATE fpinTools fpinCapture GTest::gtest_main)
set_target_properties(fpin-unit-tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/unit)

find_program(FPIN_FILECHECK FileCheck REQUIRED NO_DEFAULT_PATH
  PATHS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm)
file(CONFIGURE OUTPUT lit.site.cfg.py CONTENT [[
config.fpin_build = r"@PROJECT_BINARY_DIR@"
config.filecheck = r"@FPIN_FILECHECK@"
lit_config.load_config(config, r"@CMAKE_CURRENT_SOURCE_DIR@/lit.cfg.py")
]] @ONLY)
file(CONFIGURE OUTPUT unit/lit.site.cfg.py CONTENT [[
import os, lit.formats
config.environment.update({k: v for k, v in os.environ.items() if k.startswith(("FPIN_", "CUDA"))})
config.name = "fpin-unit"
config.test_source_root = config.test_exec_root = r"@CMAKE_CURRENT_BINARY_DIR@/unit"
config.test_format = lit.formats.GoogleTest(".", "-tests")
]] @ONLY)

add_custom_target(fpin-tests DEPENDS fpin fpin-runner fpin-unit-tests)
