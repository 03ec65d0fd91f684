cmake_minimum_required(VERSION 3.16)
project(srpnmf_ros)

find_package(ament_cmake REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB messages CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES geometry_msgs std_msgs)

# CMake won't export an include path inside the source tree, where numpy is with a local .venv.
get_target_property(includes ${PROJECT_NAME}__rosidl_generator_py INTERFACE_INCLUDE_DIRECTORIES)
if(includes)
  set_target_properties(${PROJECT_NAME}__rosidl_generator_py PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "$<BUILD_INTERFACE:${includes}>"
  )
endif()

install(DIRECTORY config launch resource DESTINATION share/${PROJECT_NAME})

file(GLOB programs CONFIGURE_DEPENDS scripts/*_node examples/*_node)
install(PROGRAMS ${programs} scripts/srpnmf DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS scripts/srpnmf DESTINATION bin)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(pytest test WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} TIMEOUT 3600)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()

# ament_python_install_package would collide with the generated message package of the same name,
# so the sources are laid over it, file by file because srpnmf_ros/io/bags/msg is a link.
# This comes last: from ament_cmake 2.8.7, ament_package() installs an empty __init__.py there.
ament_get_python_install_dir(python_dir)
file(GLOB_RECURSE sources FOLLOW_SYMLINKS CONFIGURE_DEPENDS
  RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} srpnmf_ros/*
)
list(FILTER sources EXCLUDE REGEX __pycache__)
foreach(source IN LISTS sources)
  get_filename_component(folder ${source} DIRECTORY)
  install(FILES ${source} DESTINATION ${python_dir}/${folder})
endforeach()
