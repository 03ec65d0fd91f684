# A piece of one talker's voice. While the talker is there, each follows on from the last.

# The stamp is the capture time of the first sample. A talker's first piece starts before they were
# detected, so it is longer than the others.
std_msgs/Header header

# The talker's id in `doa`.
uint32 id

# Speaking now, as `doa` has it.
bool active

# Index of the first sample on a timeline that all voices share.
uint64 first_sample

# Hz
uint32 sample_rate

# Mono, with full scale at -1 and 1.
float32[] data
