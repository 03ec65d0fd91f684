<?xml version="1.0" encoding="UTF-8"?>
<!-- For Fast DDS 3. Gets audio over a link that loses packets, and leaves discovery to ROS. -->
<profiles xmlns="http://www.eprosima.com">
  <data_writer profile_name="publisher" is_default_profile="true">
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
    <!-- One datagram a packet, so that a lost packet is resent alone. It is set here because
         SROS 2 replaces a participant's properties. -->
    <propertiesPolicy>
      <properties>
        <property><name>fastdds.max_message_size</name><value>1400</value></property>
      </properties>
    </propertiesPolicy>
    <!-- Ask what is missing every 0.2 s, not every 3 s. Sooner costs CPU and gains little. -->
    <times>
      <heartbeat_period><sec>0</sec><nanosec>200000000</nanosec></heartbeat_period>
    </times>
  </data_writer>
</profiles>
