# Links only the parts of LLVM and Clang that fpin uses, so that the program
# runs where neither is installed.

llvm_map_components_to_libnames(llvm_parts
  Demangle FrontendDriver FrontendHLSL FrontendOpenMP Object Option Support WindowsDriver)
target_link_libraries(fpinLLVM INTERFACE ${llvm_parts} Threads::Threads)

# A manylinux system has zlib, but need not have zstd.
if(TARGET zstd::libzstd_static)
  get_target_property(support_needs LLVMSupport INTERFACE_LINK_LIBRARIES)
  list(TRANSFORM support_needs REPLACE libzstd_shared libzstd_static)
  set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "${support_needs}")
endif()

# Debian's Clang targets depend on the shared LLVM, so name the archives.
foreach(part
    Tooling Format ToolingInclusions ToolingCore Rewrite Frontend Driver Options Parse
    Serialization Sema APINotes AnalysisLifetimeSafety Analysis Edit DynamicASTMatchers
    ASTMatchers AST
    Support Lex Basic)
  list(APPEND clang_parts ${LLVM_LIBRARY_DIR}/libclang${part}.a)
endforeach()
target_link_libraries(fpinClang INTERFACE ${clang_parts} fpinLLVM)
add_link_options(-Wl,--gc-sections -Wl,--as-needed -static-libstdc++ -static-libgcc)
