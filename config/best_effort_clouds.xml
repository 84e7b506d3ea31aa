<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS, for a listener to a driver that sends clouds of megabytes as best effort.
     The sender's default shared memory holds 512 KiB, and overwrites nearly every cloud before it
     is read. UDP queues it at the listener, in a buffer that net.core.rmem_max limits. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>roomy_udp</transport_id>
      <type>UDPv4</type>
      <receiveBufferSize>33554432</receiveBufferSize>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="best_effort_clouds" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>roomy_udp</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
