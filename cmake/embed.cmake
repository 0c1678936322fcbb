# Embeds text files in a target, as a table of tsr_source (src/device/sources.h):
#
#     tsr_embed_sources(TARGET TABLE ROOT PATTERN...)
#
# Each file is named by its path below ROOT. At build time this same file runs as a script.

if(NOT CMAKE_SCRIPT_MODE_FILE)
    function(tsr_embed_sources target table root)
        file(GLOB files CONFIGURE_DEPENDS ${ARGN})
        set(output ${CMAKE_CURRENT_BINARY_DIR}/${table}.c)
        # Rewritten only when the list changes, so that removing a file also remakes the table.
        file(CONFIGURE OUTPUT ${output}.list CONTENT "${files}" @ONLY)
        add_custom_command(
            OUTPUT ${output}
            COMMAND ${CMAKE_COMMAND} -Dtable=${table} -Droot=${root} -Doutput=${output} -P
                    ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
            DEPENDS ${files} ${output}.list ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
            COMMENT "Embedding ${table}"
            VERBATIM)
        target_sources(${target} PRIVATE ${output})
    endfunction()
    return()
endif()

file(READ ${output}.list files)
string(STRIP "${files}" files)
set(code "/* Written by cmake/embed.cmake. */\n#include \"device/sources.h\"\n\n")
string(APPEND code "const tsr_source ${table}[] = {\n")
foreach(file IN LISTS files)
    file(RELATIVE_PATH path ${root} ${file})
    file(READ ${file} bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" text "${bytes}")
    string(REPLACE "\\x0a" "\\n\"\n     \"" text "${text}")
    string(APPEND code "    {\"${path}\",\n     \"${text}\"},\n")
endforeach()
file(WRITE ${output} "${code}    {0}};\n")
