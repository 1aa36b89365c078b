"""The rules that turn evidence into likely causes. They read no file and start no process."""
