# A block of audio from every channel of one device.

# The stamp is the capture time of the first sample.
std_msgs/Header header

# Index of the first sample in the stream. A jump ahead means that samples were lost.
uint64 first_sample

# Hz
uint32 sample_rate

uint16 channels

# Interleaved, with full scale at -1 and 1.
float32[] data
