"""One module for each command. It reads the options, calls `operations`, and shows the result."""
