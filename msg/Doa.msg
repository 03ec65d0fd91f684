# A talker's direction of arrival in the array's frame (REP-103). It implies no range.

# Counts from 1. Speech from the same place within `id_memory` gets the same id.
uint32 id

# Unit vector toward the talker.
geometry_msgs/Vector3 direction

# Radians counter-clockwise from +x, in (-pi, pi].
float32 azimuth

# Radians up from the xy plane. NaN if the array can't observe it.
float32 elevation

# Radians.
float32 azimuth_stddev

# That this is a real talker.
float32 probability

# Speaking now.
bool active

# The array can't tell this azimuth from its mirror image.
bool ambiguous
