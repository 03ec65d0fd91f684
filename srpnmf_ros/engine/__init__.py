"""Samples in, estimates out. No ROS, device, thread or clock: time is the sample index."""
