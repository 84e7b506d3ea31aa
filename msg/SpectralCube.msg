# One hyperspectral capture with its references. Bags store this, so the fields never change:
# a later release adds entries to arrays or notes, and raises the version if it changes a meaning.

uint16 FORMAT_VERSION=1

std_msgs/Header header  # the exposure's start, or the time of sending if unknown; the optical frame
uint16 format_version
string name             # the capture's name, which its result is saved under
string delivery_id      # a cube with an id that was seen before is not processed again

# By the camera's clock. Both are zero if the capture has no time of day.
builtin_interfaces/Time exposure_start
builtin_interfaces/Time exposure_end

sensor_msgs/CameraInfo camera_info  # of the upright image

# Reflectance under the reference light is (counts - dark) / white * panel_reflectance.
#   counts             (rows, columns, bands), upright
#   wavelength_nm      (bands,), ascending
#   dark               three axes, each as long as that of counts, or 1
#   white              like dark: the panel's counts less dark, at this exposure. Optional
#   panel_reflectance  (bands,) or one number. Optional, 1 by default
#   saturation         one number: counts at or above it are clipped. Optional
#   no_data            one number: counts equal to it were not measured. Optional
#   integration_ms     one number: the exposure of a line. Optional
NumericArray[] arrays

#   capture  where the cube was read from
#   scene    the same text in every cube that shows one scene from one place. Optional
diagnostic_msgs/KeyValue[] notes
