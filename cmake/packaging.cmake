# What `cmake --install` and CPack deliver. The man page and the completions are printed by the binary
# itself, so they cannot drift from its flags.
include(GNUInstallDirs)

set(generated ${PROJECT_BINARY_DIR}/share)
set(kinds man bash zsh fish)
set(files sbdiag.1 sbdiag.bash _sbdiag sbdiag.fish)
list(TRANSFORM files PREPEND ${generated}/)
foreach(kind file IN ZIP_LISTS kinds files)
  add_custom_command(
    OUTPUT ${file}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
    COMMAND sbdiag completions ${kind} > ${file}.new
    COMMAND ${CMAKE_COMMAND} -E rename ${file}.new ${file}
    DEPENDS sbdiag)
endforeach()
add_custom_target(completions ALL DEPENDS ${files})

if(APPLE)
  # Some of Homebrew's libraries are found through the run path.
  set_target_properties(sbdiag PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
install(TARGETS sbdiag)
install(FILES ${generated}/sbdiag.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${generated}/sbdiag.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME sbdiag)
install(FILES ${generated}/sbdiag.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
# Under /usr, Debian's zsh looks in vendor-completions and not in site-functions.
install(CODE "
  set(folder site-functions)
  if(CMAKE_INSTALL_PREFIX MATCHES \"/usr$\" AND EXISTS /etc/debian_version)
    set(folder vendor-completions)
  endif()
  file(INSTALL \"${generated}/_sbdiag\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/share/zsh/\${folder}\")")

set(CPACK_GENERATOR TGZ)
if(EXISTS /etc/debian_version)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_FILE_NAME sbdiag-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The sbdiag authors")
set(CPACK_PACKAGE_DESCRIPTION
    "Collects the evidence, names the mechanism that refused the access, and writes a report.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
