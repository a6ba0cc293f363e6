<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS on a vehicle: shared memory within a computer, UDP between computers.
     Give it to the camera driver too, since it is the sender's segment that holds a frame. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>shared_memory</transport_id>
      <type>SHM</type>
      <!-- Do not raise this. Fast DDS 2.14 cuts 60 bytes off a larger message if the first of
           them is 0x80, so large frames must travel as fragments. -->
      <maxMessageSize>65500</maxMessageSize>
      <!-- Six 5760x1200 frames fit the segment, and their fragments fit the queue. -->
      <segment_size>134217728</segment_size>
      <port_queue_capacity>4096</port_queue_capacity>
    </transport_descriptor>
    <transport_descriptor>
      <!-- The socket buffers are the kernel's defaults: see docs/vehicle.md to raise them. -->
      <transport_id>udp</transport_id>
      <type>UDPv4</type>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="drivesal" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>shared_memory</transport_id>
        <transport_id>udp</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
  <data_writer profile_name="drivesal_writer" is_default_profile="true">
    <times>
      <!-- With the default of 3 s, one lost frame holds up a reliable topic for that long. -->
      <heartbeatPeriod>
        <sec>0</sec>
        <nanosec>100000000</nanosec>
      </heartbeatPeriod>
    </times>
  </data_writer>
</profiles>
