# Everyone heard within the window that ends at the stamp.

std_msgs/Header header

# Most probable first.
Doa[] sources
