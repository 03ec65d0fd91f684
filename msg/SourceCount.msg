# How many people are talking.

# The same as that of the DoaArray sent with it.
std_msgs/Header header

# The most probable count, and the number of sources in that DoaArray.
uint8 count

# Indexed by count.
float32[] probabilities
