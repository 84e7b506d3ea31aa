# The figures of one result. A figure that was not measured is NaN.

std_msgs/Header header  # the cube's
string name
string result_folder

float64 measured_percent    # pixels that the LiDAR measured
float64 trusted_percent     # pixels that are measured or filled, and not flagged
float64 held_out_ciede2000  # of the paper's method; the default has expected_ciede2000 in figures
float64 chart_ciede2000     # error on a ColorChecker, when the chart setting names one

diagnostic_msgs/KeyValue[] figures  # every figure of result.json
