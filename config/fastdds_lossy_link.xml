<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS over a link that loses packets. On both hosts:
     export FASTRTPS_DEFAULT_PROFILES_FILE=/path/to/fastdds_lossy_link.xml -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>small_datagrams</transport_id>
      <type>UDPv4</type>
      <!-- One datagram a packet, so that a lost packet is resent alone. -->
      <maxMessageSize>1400</maxMessageSize>
      <receiveBufferSize>4194304</receiveBufferSize>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="participant" is_default_profile="true">
    <rtps>
      <userTransports><transport_id>small_datagrams</transport_id></userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
  <publisher profile_name="publisher" is_default_profile="true">
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
    <!-- Ask what is missing every 50 ms, not every 3 s. -->
    <times>
      <heartbeatPeriod><sec>0</sec><nanosec>50000000</nanosec></heartbeatPeriod>
    </times>
  </publisher>
</profiles>
