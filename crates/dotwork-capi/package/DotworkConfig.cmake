# find_package(Dotwork CONFIG) gives two targets: Dotwork::shared and Dotwork::static.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
get_filename_component(_dotwork_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET Dotwork::shared)
    add_library(Dotwork::shared SHARED IMPORTED)
    set_target_properties(Dotwork::shared PROPERTIES
        IMPORTED_LOCATION "${_dotwork_prefix}/lib/libdotwork_capi${CMAKE_SHARED_LIBRARY_SUFFIX}"
        IMPORTED_NO_SONAME TRUE
        INTERFACE_INCLUDE_DIRECTORIES "${_dotwork_prefix}/include")

    add_library(Dotwork::static STATIC IMPORTED)
    set_target_properties(Dotwork::static PROPERTIES
        IMPORTED_LOCATION "${_dotwork_prefix}/lib/libdotwork_capi.a"
        INTERFACE_INCLUDE_DIRECTORIES "${_dotwork_prefix}/include"
        INTERFACE_LINK_LIBRARIES "Threads::Threads;${CMAKE_DL_LIBS};m")
endif()
unset(_dotwork_prefix)
