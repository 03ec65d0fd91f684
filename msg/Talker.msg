# A talker in the fixed frame: always a ray, and a position once the robot's motion has shown it.

# The same as in the DoaArray with this stamp.
uint32 id

# Speaking now.
bool active

# That this is a real talker.
float32 probability

# The ray starts here, at the array. Metres.
geometry_msgs/Point origin

# Unit vector along the ray.
geometry_msgs/Vector3 direction

# Of the ray's bearing, in radians.
float32 bearing_stddev

# The array can't tell this ray from its mirror image.
bool ambiguous

# Whether the range is known. If not, the position and its covariance are NaN.
bool has_position

# Metres.
geometry_msgs/Point position

# Of x, y and z, row by row, in square metres.
float64[9] position_covariance
