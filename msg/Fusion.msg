# What the fusion node hands to the densifier, which also needs the cube with this delivery_id.
# Replay the cube and the sweeps rather than this: its content can change between releases.

std_msgs/Header header  # the cube's
string release
string name
string delivery_id
string lidar_frame_id
string description_json  # the rig, the settings, the figures and the inputs
NumericArray[] images
NumericArray[] points
NumericArray[] evidence
