"""Whether an array's channels, geometry and orientation are what they are said to be."""
