"""ROS messages as the method's types, from rclpy or from a bag."""
