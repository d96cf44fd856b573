find_package(GTest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(fpin-unit-tests ${sources})
target_link_libraries(fpin-unit-tests PRIVATE fpin_tools GTest::gtest_main)
set_target_properties(fpin-unit-tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/unit)

find_program(FPIN_FILECHECK FileCheck REQUIRED NO_DEFAULT_PATH
  PATHS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm)
file(CONFIGURE OUTPUT lit.site.cfg.py CONTENT [[
config.fpin_build = r"@PROJECT_BINARY_DIR@"
config.llvm_tools = r"@LLVM_TOOLS_BINARY_DIR@"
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

# The readers once more, under the sanitizers.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.fuzzer-${CMAKE_SYSTEM_PROCESSOR}.a
  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.fuzzer.a
  OUTPUT_VARIABLE newer_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
if(IS_ABSOLUTE ${runtime} OR IS_ABSOLUTE ${newer_runtime})
  file(GLOB readers CONFIGURE_DEPENDS ../verify/bundle/*.cpp)
  foreach(name support/Encoding support/Files support/Inputs support/Interrupt support/Limits
      support/Reason support/Source support/Tokens
      verify/account/Dataflow verify/account/SassArithmetic verify/account/SassDataflow
      verify/account/SassMeaning verify/compile/Outline verify/compile/Prune
      verify/isa/ControlFlow verify/isa/Cubin verify/isa/FloatMode
      verify/isa/InstructionSet verify/isa/Opcodes verify/isa/Ptx verify/isa/Sass)
    list(APPEND readers ../${name}.cpp)
  endforeach()
  add_executable(fpin-fuzz fuzz/Readers.cpp ${readers})
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(fpin-fuzz PRIVATE ${sanitizers} -gline-tables-only)
  target_link_options(fpin-fuzz PRIVATE ${sanitizers})
  target_link_libraries(fpin-fuzz PRIVATE fpinClang)
  add_dependencies(fpin-tests fpin-fuzz)
endif()
