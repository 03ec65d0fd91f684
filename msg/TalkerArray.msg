# Everyone heard within the window that ends at the stamp. The header's frame is the fixed frame.

std_msgs/Header header

# Most probable first.
Talker[] talkers
