<?xml version="1.0" encoding="UTF-8"?>
<!-- For Fast DDS 2. Where only results leave the host, small datagrams would just cost CPU. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <publisher profile_name="publisher" is_default_profile="true">
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
    <!-- Ask what is missing every 0.8 s, not every 3 s. Each time wakes both ends. -->
    <times>
      <heartbeatPeriod><sec>0</sec><nanosec>800000000</nanosec></heartbeatPeriod>
      <!-- At 0, every message would arm a timer and wake a thread. -->
      <nackSupressionDuration><sec>0</sec><nanosec>700000000</nanosec></nackSupressionDuration>
    </times>
  </publisher>
</profiles>
