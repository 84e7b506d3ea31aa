"""Every number that the estimator is tuned by, with its unit and its source.

"Tuned" numbers were searched for on path-traced places, and "calibrated" ones were fitted to the
errors there: docs/figures.md says which places. A light error of 1 is a root mean square change of
1 in the log of a spectrum's shape. A step is a difference of natural logarithms.
"""

OUTLIER = 2.1  # standard deviations at which a misfit counts half; the usual Cauchy scale
CORRECTION = 0.33  # share of a fitted tint or finish that may be wrong; tuned

# The camera
SUPERPIXEL_STEP = 0.05  # step in brightness that one superpixel may hold; chosen for speed
SPECTRUM = 0.0038  # relative error of a broad band, such as from stripes; tuned
BLUR = 0.087  # light error along an edge, for each unit of contrast; tuned
GLARE = 0.0045  # standard deviation of the share of the light that a lens spreads; tuned
GLARE_WIDTH = 0.082  # share of the picture's side that glare spreads over; tuned

# The scene's shape
DEPTH_STEP = 0.0126  # share of the range that makes an edge between neighbours; tuned
TANGLE = 0.39  # radians between neighbours' normals, on average, that mark foliage; tuned
NORMAL_ERROR = 0.48  # share of a cosine's stated error that averaging leaves; tuned

# The LiDAR
READING = 0.008  # relative error that averaging leaves in a reading, or in an even paint; tuned
FOOTPRINT = 1.38  # relative error of a reading, for each unit of contrast under the beam; tuned
UNMIX = 0.77  # share of the contrast under a beam that is albedo and not shadow; tuned
FINISH_LAW = 0.0026  # relative error of a finish's law, over the cosine of incidence; tuned
GRAIN_SHARED = 0.3  # share of the variance that the camera sees by angle which may be grain; tuned
USUAL_SLOPE_RAD = 0.15  # roughness that is taken until it is measured; tuned
ROUGH_CHANCE = 0.6  # probability that a paint is rough; tuned
COAT_CHANCE = 0.23  # probability that a paint has a glossy coat; tuned
GRAIN_ROUGH = 1.0  # log odds of a radian of roughness, for each e-fold of visible grain; tuned
FACING_ROUGH = 2.0  # log odds against a radian of roughness, in what faces the rig; tuned
FINISH_PAINTS = 3.0  # paints in a scene that outweigh those probabilities; tuned
LEVERAGE = 0.012  # share of a paint's readings that an angle needs to count half; tuned

# The light
BOUNCE = 0.62  # share of the gathered bounce that is expected to arrive; tuned
BOUNCE_SPREAD = 0.17  # standard deviation of that share; tuned
AMBIENT = 0.27  # standard deviation of ambient light's colour, as a share of the main light; tuned
LAMP = 0.057  # light error from other lamps, for a radian of turn or a picture's width; tuned
DAYLIGHT = 2.8  # light error for each unit of depth in oxygen's line; tuned
DAYLIGHT_STEP = 0.11  # change in that depth, for each step in brightness; tuned
DEEP_SHADE = 0.074  # share of the main light under which all light is ambient; tuned
LIGHT_SAMPLES = 118.0  # independent samples of the light's colour in one picture; tuned

# What the light's model leaves
LIGHT_SMOOTH_NM = 331.0  # span of wavelengths over which its errors are alike; tuned
ANY_LIGHT = 0.007  # light error beside the white panel; tuned
SHADE_LIGHT = 0.06  # light error where the light is half as strong; tuned
MOST_SHADE_LIGHT = 0.38  # light error in the deepest shade; tuned
BOUNCE_LIGHT = 0.116  # light error where all light is bounce; tuned
TANGLED_LIGHT = 5.0  # times its light error by which a leaf differs from the next; tuned
BORDER_LIGHT = 0.34  # share of the light error that differs across a border; tuned
SHARED_LIGHT = 0.7  # share of its variance that is the same under another lighting; tuned
FIRST_LIGHT = 1.25  # times the light error, while the paints are still being found; tuned
CHANGED = 15.0  # chi squared for each axis, over which two lightings show two things; tuned

# Paints
PIGMENT = 0.031  # relative standard deviation of the amount of pigment in a paint; tuned
TEXTURE = 0.004  # light error that a paint's other changes of colour amount to; tuned
TEXTURE_REACH = 2.8  # variance over a whole paint, over that between neighbours; tuned
SAME_BRIGHTNESS = 0.125  # step under which neighbours are not parted by a shadow; tuned
PAINT_MISFIT = 2.14  # chi squared for each axis, over which two groups are two paints; tuned
LEVEL_APART = 0.026  # step in level that parts of one paint may show; tuned
LEVEL_MISFIT = 5.0  # chi squared in level, over which two large groups are two paints; tuned
SEAMLESS = 0.04  # step under which a long border cannot part two levels; tuned
SHEEN = 0.017  # reflectance that a coat adds, away from its highlight; tuned

# Shading
SMOOTH = 0.033  # step in shading between neighbours on a plane; tuned
SHADOW = 1.8  # variance that a step at a shadow's edge is given, over its square; tuned
SLACK = 7.0  # variances of the level within which a step is taken for albedo; tuned
CREASE = 0.48  # step in shading across a crease or an outline; tuned
SHARE_SPREAD = 0.24  # standard deviation of the share of detail that is albedo; tuned

# The error bound
SHAPE_WEIGHT = 0.1  # on the shape's variance, whose light errors are set wide; calibrated
LEVEL_WEIGHT = 0.45  # on the level's variance; calibrated
LAMP_WEIGHT = 0.28  # on the square of the colour that other lamps were found to add; calibrated
POOLING_WEIGHT = 0.08  # on the square of the change that pooling made; calibrated
GRAIN_WEIGHT = 0.075  # on the square of the steps in colour within a paint; calibrated
BOUND = 2.38  # the 95 % bound over the expected error; calibrated
