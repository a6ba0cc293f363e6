cmake_minimum_required(VERSION 3.16)
project(drivesal_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB messages RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS "msg/*.msg")
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES geometry_msgs std_msgs)

# The generator exports NumPy's include folder, which CMake refuses if the venv is in the checkout.
set(bindings ${PROJECT_NAME}__rosidl_generator_py)
if(TARGET ${bindings})
  set_property(TARGET ${bindings} PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")
endif()

# ament_python_install_package cannot share a name with generated messages, so our code is
# installed beside them by hand.
ament_get_python_install_dir(python_dir)
install(DIRECTORY drivesal_ros/ DESTINATION "${python_dir}/${PROJECT_NAME}"
  PATTERN "__pycache__" EXCLUDE PATTERN "*.pyc" EXCLUDE)
install(DIRECTORY config msg DESTINATION "${python_dir}/${PROJECT_NAME}/_share")
install(DIRECTORY config launch DESTINATION "share/${PROJECT_NAME}"
  PATTERN "__pycache__" EXCLUDE PATTERN "*.pyc" EXCLUDE)

foreach(node bag_player can_decoder perception visualizer)
  configure_file(scripts/node.in "${PROJECT_BINARY_DIR}/bin/${node}" @ONLY)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/bin/${node}" DESTINATION "lib/${PROJECT_NAME}")
endforeach()

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(nodes test/nodes TIMEOUT 900)
  ament_add_pytest_test(outputs test/outputs TIMEOUT 900)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
