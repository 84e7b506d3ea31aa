# The Velodyne driver. Its model follows from the rig file, and the fusion node decodes its packets.

/**/velodyne_driver_node:
  ros__parameters:
    device_ip: ""      # take packets from any sensor; give an address if there are several
    port: 2368
    rpm: 600.0         # what the sensor is set to, for the driver's own diagnostics
    cut_angle: 0.0     # one whole turn in each message, at any speed and in any return mode
    gps_time: false    # stamp with this computer's clock
    read_once: false   # a pcap plays in a loop, and each of its turns counts once
