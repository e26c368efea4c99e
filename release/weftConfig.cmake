# find_package(weft) gives the target weft::weft.
if(NOT TARGET weft::weft)
  get_filename_component(_weft_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(weft::weft STATIC IMPORTED)
  set_target_properties(weft::weft PROPERTIES
    IMPORTED_LOCATION "${_weft_prefix}/lib/libweft.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_weft_prefix}/include"
    INTERFACE_LINK_LIBRARIES "stdc++;m;dl;pthread")
  unset(_weft_prefix)
endif()
