# find_package(weft) gives the runtime as weft::weft, which is static, and as weft::shared; and the
# runtime with the compiler as weft::onnx.
if(NOT TARGET weft::weft)
  get_filename_component(_weft_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(weft::weft STATIC IMPORTED)
  set_target_properties(weft::weft PROPERTIES
    IMPORTED_LOCATION "${_weft_prefix}/lib/libweft.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_weft_prefix}/include"
    INTERFACE_LINK_LIBRARIES "stdc++;m;dl;pthread")
  add_library(weft::shared SHARED IMPORTED)
  set_target_properties(weft::shared PROPERTIES
    IMPORTED_LOCATION "${_weft_prefix}/lib/libweft.so.@VERSION@"
    IMPORTED_SONAME libweft.so.0
    INTERFACE_INCLUDE_DIRECTORIES "${_weft_prefix}/include")
  add_library(weft::onnx SHARED IMPORTED)
  set_target_properties(weft::onnx PROPERTIES
    IMPORTED_LOCATION "${_weft_prefix}/lib/libweft_onnx.so.@VERSION@"
    IMPORTED_SONAME libweft_onnx.so.0
    INTERFACE_INCLUDE_DIRECTORIES "${_weft_prefix}/include")
  unset(_weft_prefix)
endif()
