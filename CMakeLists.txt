cmake_minimum_required(VERSION 3.20)
project(hsi_lidar_albedo)

set(message_dependencies builtin_interfaces diagnostic_msgs sensor_msgs std_msgs)
foreach(package ament_cmake ament_cmake_python rosidl_default_generators ${message_dependencies})
  find_package(${package} REQUIRED)
endforeach()

# ROS wheels from PyPI name include folders of the machine that built them, which stops CMake.
get_directory_property(imported_targets IMPORTED_TARGETS)
list(FILTER imported_targets INCLUDE REGEX "__rosidl_generator_py$")
if(imported_targets)
  set_target_properties(${imported_targets} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
endif()

file(GLOB interfaces RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${message_dependencies})
# Nor may this package export such a path: NumPy's headers can lie in a .venv beside this file.
set_target_properties(${PROJECT_NAME}__rosidl_generator_py PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")

# The generator installs a Python package of this name, and Jazzy refuses a second one. So the
# modules are copied in beside the messages, less the generator's own __init__.py and whatever
# 'make' has generated in place.
file(GLOB_RECURSE modules RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS ${PROJECT_NAME}/*)
list(FILTER modules EXCLUDE REGEX "__pycache__|^${PROJECT_NAME}/(__init__\\.py|msg/|srv/|[^/]*\\.so$)")
foreach(module ${modules})
  get_filename_component(folder "${module}" DIRECTORY)
  install(FILES "${module}" DESTINATION "${PYTHON_INSTALL_DIR}/${folder}")
endforeach()

# Programs run on the Python that built the messages, which is the one with the pip packages.
function(install_program name module argument destination)
  file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/programs/${name}"
    CONTENT "#!${Python3_EXECUTABLE}\nfrom ${PROJECT_NAME}.${module} import main\n\nraise SystemExit(main(${argument}))\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/programs/${name}" DESTINATION ${destination})
endfunction()
foreach(node densifier evaluator fusion lidar screen specim)
  install_program(${node} nodes.main "'${node}'" lib/${PROJECT_NAME})
endforeach()
install_program(launch_plan nodes.launch_plan "" lib/${PROJECT_NAME})
install_program(replay nodes.harness.replay "" lib/${PROJECT_NAME})
install_program(hsi-albedo cli.main "" bin)

install(DIRECTORY config examples launch rviz DESTINATION share/${PROJECT_NAME}
  PATTERN __pycache__ EXCLUDE)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  # Outside the source folder, so that the tests import the installed package with its messages.
  # Without plugins: launch_testing's imports every test file by its bare name, and names repeat.
  ament_add_pytest_test(tests test WORKING_DIRECTORY "${PROJECT_BINARY_DIR}" TIMEOUT 1800
    ENV PYTEST_DISABLE_PLUGIN_AUTOLOAD=1)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
