<?xml version="1.0" encoding="UTF-8"?>
<!-- For Fast DDS 3. Where only results leave the host, small datagrams would just cost CPU. -->
<profiles xmlns="http://www.eprosima.com">
  <data_writer profile_name="publisher" is_default_profile="true">
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
    <!-- Ask what is missing every 0.8 s, not every 3 s. Each time wakes both ends. -->
    <times>
      <heartbeat_period><sec>0</sec><nanosec>800000000</nanosec></heartbeat_period>
      <!-- At 0, every message would arm a timer and wake a thread. -->
      <nack_supression_duration><sec>0</sec><nanosec>700000000</nanosec></nack_supression_duration>
    </times>
  </data_writer>
</profiles>
