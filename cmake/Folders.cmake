# The folders of the source, from the bottom up. Each is one library, and names
# the others whose headers it may include. scripts/check_layout.py holds it to
# that.

# fpin_folder(FOLDER [USES FOLDER...] [LINKS LIBRARY...]) makes the library
# fpin_FOLDER, with underscores for slashes.
function(fpin_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINKS")
  string(REPLACE / _ name fpin_${folder})
  list(TRANSFORM arg_USES REPLACE / _)
  list(TRANSFORM arg_USES PREPEND fpin_)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/Main\\.cpp$")
  if(sources)
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC ${arg_USES} ${arg_LINKS})
  else()
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE ${arg_USES} ${arg_LINKS})
  endif()
endfunction()

fpin_folder(support LINKS fpinClang)

fpin_folder(matchers USES support)
fpin_folder(matchers/cuda/ast USES support matchers LINKS fpinClang)
fpin_folder(matchers/cuda/flows USES support matchers matchers/cuda/ast)
fpin_folder(matchers/cuda USES support matchers matchers/cuda/ast matchers/cuda/flows)
fpin_folder(matchers/triton USES support matchers)

# These three go to machines that have no LLVM.
fpin_folder(verify/bundle)
fpin_folder(verify/runner USES verify/bundle LINKS ${CMAKE_DL_LIBS})
fpin_folder(verify/capture USES verify/bundle verify/runner)

fpin_folder(verify USES support)
fpin_folder(verify/isa USES support verify/bundle)
fpin_folder(verify/terms USES verify/isa)
fpin_folder(verify/prover USES support verify verify/isa verify/terms)
fpin_folder(verify/account USES support verify/isa verify/terms verify/prover)
fpin_folder(verify/compile
  USES support verify verify/bundle verify/isa verify/prover verify/account)
fpin_folder(verify/observe USES support verify verify/isa verify/prover verify/compile)
fpin_folder(verify/compare
  USES support verify verify/isa verify/terms verify/prover verify/compile verify/observe)
fpin_folder(verify/execute USES support verify/isa verify/terms verify/prover)
fpin_folder(verify/witness USES verify/isa verify/execute)
fpin_folder(verify/simulate
  USES support verify verify/isa verify/compile verify/compare verify/execute verify/witness)
# A launch is millions of steps.
foreach(library fpin_verify_execute fpin_verify_witness)
  target_compile_options(${library} PRIVATE -O2 -ffp-contract=off)
endforeach()
fpin_folder(verify/gpu
  USES support verify verify/bundle verify/runner verify/isa verify/compile verify/observe)

fpin_folder(rewriters USES support matchers verify)
fpin_folder(rewriters/cuda USES support matchers rewriters LINKS fpinClang)
fpin_folder(rewriters/triton USES support matchers rewriters)
fpin_folder(rewriters/rules USES support matchers matchers/cuda verify rewriters)

fpin_folder(tools/project USES support matchers verify/compile LINKS fpinClang)
fpin_folder(tools/launches
  USES support matchers verify verify/bundle verify/capture verify/isa verify/compile verify/gpu
    tools/project)
fpin_folder(tools/scenarios
  USES support matchers verify verify/bundle verify/isa verify/compile verify/simulate verify/gpu
    tools/launches)
fpin_folder(tools/languages
  USES support matchers verify verify/isa verify/compile verify/observe verify/gpu rewriters
    rewriters/rules tools/project tools/launches tools/scenarios)
fpin_folder(tools/languages/cuda
  USES support matchers matchers/cuda verify/isa verify/compile verify/compare rewriters
    rewriters/cuda rewriters/rules tools/project tools/launches tools/scenarios tools/languages)
fpin_folder(tools/languages/triton
  USES support matchers matchers/triton verify/compile rewriters rewriters/triton tools/project
    tools/launches tools/scenarios tools/languages)
fpin_folder(tools/pipeline
  USES support matchers verify verify/isa verify/observe verify/compare verify/simulate rewriters
    rewriters/rules tools/project tools/launches tools/scenarios tools/languages)
fpin_folder(tools/report
  USES support matchers verify verify/isa rewriters rewriters/rules tools/project tools/launches
    tools/languages tools/pipeline LINKS fpinClang)
fpin_folder(tools/cli
  USES support matchers matchers/cuda verify/isa verify/compile verify/gpu rewriters/rules tools/project
    tools/launches tools/languages tools/languages/cuda tools/languages/triton tools/pipeline
    tools/report)
fpin_folder(tools/batch
  USES support verify/compile tools/project tools/languages/triton tools/report tools/cli)
fpin_folder(tools/mcp USES support tools/report tools/cli)
fpin_folder(tools USES support tools/cli tools/batch tools/mcp)
