"""Files, folders, processes and downloads. Nothing here knows of GPUs."""
